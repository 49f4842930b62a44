<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.streamlog</groupId>
    <artifactId>stream-log-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>stream-log-faults</artifactId>
  <name>stream-log fault tests</name>
  <description>Kills, full disks, power cuts and damage, with real processes and real filesystems.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <faults.soak>false</faults.soak>
    <faults.excludedGroups>fuzz</faults.excludedGroups>
    <faults.skipMapped>false</faults.skipMapped>
    <faults.skipFile>false</faults.skipFile>
    <!-- The short rounds mostly wait for timers and processes, so two JVMs shorten them. -->
    <faults.forks>2</faults.forks>
    <!-- The library logs every fault that these tests cause; -Dfaults.log=info shows that. -->
    <faults.log>off</faults.log>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.streamlog</groupId>
      <artifactId>stream-log-core</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.streamlog</groupId>
      <artifactId>camel-stream-log</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-core-engine</artifactId>
      <version>${camel.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-core-languages</artifactId>
      <version>${camel.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-health</artifactId>
      <version>${camel.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.ow2.asm</groupId>
      <artifactId>asm</artifactId>
      <version>9.10.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <forkCount>${faults.forks}</forkCount>
          <excludedGroups>${faults.excludedGroups}</excludedGroups>
          <systemPropertyVariables>
            <faults.soak>${faults.soak}</faults.soak>
            <faults.jvmFlags>${stream-log.jvm.flags}</faults.jvmFlags>
            <org.slf4j.simpleLogger.defaultLogLevel>${faults.log}</org.slf4j.simpleLogger.defaultLogLevel>
          </systemPropertyVariables>
        </configuration>
        <!-- The suite runs once under each writer. -->
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <skip>${faults.skipMapped}</skip>
            </configuration>
          </execution>
          <execution>
            <id>io-file</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <skip>${faults.skipFile}</skip>
              <!-- Without Chronicle's flags, so that nothing can be mapped. -->
              <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
              <excludedGroups>fuzz,once</excludedGroups>
              <reportNameSuffix>io-file</reportNameSuffix>
              <systemPropertyVariables>
                <faults.io>file</faults.io>
              </systemPropertyVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The full counts, and the fuzzers. -->
    <profile>
      <id>soak</id>
      <properties>
        <faults.soak>true</faults.soak>
        <faults.excludedGroups/>
        <faults.forks>1</faults.forks>
      </properties>
      <dependencies>
        <dependency>
          <groupId>com.code-intelligence</groupId>
          <artifactId>jazzer</artifactId>
          <version>0.30.0</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
