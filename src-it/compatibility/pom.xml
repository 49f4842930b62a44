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

  <artifactId>stream-log-compatibility</artifactId>
  <name>stream-log compatibility tests</name>
  <description>An application outside this build uses the installed jars, on each supported Camel and JDK, and the last release reads what this one writes.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <invoker.skip>true</invoker.skip>
    <compatibility.excludedGroups>application,clone,old-chronicle</compatibility.excludedGroups>
  </properties>

  <!-- These, with what they need, are installed into the application's own local repository. -->
  <dependencies>
    <dependency>
      <groupId>io.streamlog</groupId>
      <artifactId>camel-stream-log</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.streamlog</groupId>
      <artifactId>camel-stream-log-test</artifactId>
      <version>${project.version}</version>
    </dependency>

    <!-- To load the component's classes, and to run it on the module path. -->
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-core</artifactId>
      <version>${camel.version}</version>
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
      <!-- Invoker builds the application once for each Camel, and then Failsafe runs those builds. -->
      <plugin>
        <artifactId>maven-invoker-plugin</artifactId>
        <version>3.10.1</version>
        <configuration>
          <skipInstallation>${invoker.skip}</skipInstallation>
          <skipInvocation>${invoker.skip}</skipInvocation>
          <localRepositoryPath>${project.build.directory}/repository</localRepositoryPath>
          <cloneProjectsTo>${project.build.directory}/it</cloneProjectsTo>
          <settingsFile>src/it/settings.xml</settingsFile>
          <mergeUserSettings>true</mergeUserSettings>
          <mavenOpts>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</mavenOpts>
          <streamLogsOnFailures>true</streamLogsOnFailures>
        </configuration>
        <executions>
          <execution>
            <phase>pre-integration-test</phase>
            <goals>
              <goal>install</goal>
              <goal>run</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <excludedGroups>${compatibility.excludedGroups}</excludedGroups>
          <systemPropertyVariables>
            <compatibility.outerRepository>${settings.localRepository}</compatibility.outerRepository>
            <compatibility.earlierJars>${earlier.jars}</compatibility.earlierJars>
            <compatibility.maven>${maven.home}</compatibility.maven>
            <compatibility.version>${project.version}</compatibility.version>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <configuration>
          <java>
            <includes>
              <include>src/**/*.java</include>
            </includes>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Also builds and runs an application on each Camel, installs a clone of the last commit, and runs on old versions of Chronicle. -->
    <profile>
      <id>compatibility</id>
      <properties>
        <invoker.skip>${skipTests}</invoker.skip>
        <compatibility.excludedGroups/>
      </properties>
    </profile>
  </profiles>
</project>
