<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.streamlog</groupId>
    <artifactId>camel-stream-log-quarkus-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>camel-stream-log-quarkus</artifactId>
  <name>stream-log Quarkus extension</name>
  <description>Write to and replay a disk-backed stream from Camel routes, with no broker to run. JVM mode only.</description>

  <properties>
    <module.name>io.streamlog.quarkus</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.streamlog</groupId>
      <artifactId>camel-stream-log</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.camel.quarkus</groupId>
      <artifactId>camel-quarkus-core</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>io.quarkus</groupId>
        <artifactId>quarkus-extension-maven-plugin</artifactId>
        <version>${quarkus.version}</version>
        <executions>
          <execution>
            <goals>
              <goal>extension-descriptor</goal>
            </goals>
            <configuration>
              <!-- Before Java 25, Quarkus applies an extension's module openings only to the packaged jar. All three are
                   opened, because Quarkus garbles an add-exports option here. -->
              <devMode>
                <jvmOptions>
                  <add-opens>java.base/java.lang.reflect=ALL-UNNAMED</add-opens>
                  <add-opens>java.base/sun.nio.ch=ALL-UNNAMED</add-opens>
                  <add-opens>java.base/jdk.internal.ref=ALL-UNNAMED</add-opens>
                </jvmOptions>
              </devMode>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
