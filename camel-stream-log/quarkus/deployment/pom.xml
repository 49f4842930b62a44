<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.streamlog</groupId>
    <artifactId>camel-stream-log-quarkus-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>camel-stream-log-quarkus-deployment</artifactId>
  <name>stream-log Quarkus build steps</name>
  <description>The build-time half of the Quarkus extension. Applications do not name it.</description>

  <properties>
    <module.name>io.streamlog.quarkus.deployment</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.streamlog</groupId>
      <artifactId>camel-stream-log-quarkus</artifactId>
      <version>${project.version}</version>
      <!-- Keeps Camel's console and debugger out of this module's dev-mode test. -->
      <exclusions>
        <exclusion>
          <groupId>org.apache.camel.quarkus</groupId>
          <artifactId>camel-quarkus-console</artifactId>
        </exclusion>
        <exclusion>
          <groupId>org.apache.camel.quarkus</groupId>
          <artifactId>camel-quarkus-debug</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.camel.quarkus</groupId>
      <artifactId>camel-quarkus-core-deployment</artifactId>
    </dependency>

    <dependency>
      <groupId>io.quarkus</groupId>
      <artifactId>quarkus-junit-internal</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>io.quarkus</groupId>
                  <artifactId>quarkus-extension-processor</artifactId>
                  <version>${quarkus.version}</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <java.util.logging.manager>org.jboss.logmanager.LogManager</java.util.logging.manager>
            <quarkus.devservices.enabled>false</quarkus.devservices.enabled>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
