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

  <artifactId>stream-log-core</artifactId>
  <name>stream-log core</name>
  <description>A rolling, segmented, replayable log on Chronicle Queue, for plain Java.</description>

  <properties>
    <module.name>io.streamlog</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>net.openhft</groupId>
      <artifactId>chronicle-queue</artifactId>
      <version>${chronicle-queue.version}</version>
      <exclusions>
        <!-- Sends usage data to Google Analytics. -->
        <exclusion>
          <groupId>net.openhft</groupId>
          <artifactId>chronicle-analytics</artifactId>
        </exclusion>
        <!-- The rest is 8 MB that appending never loads. -->
        <exclusion>
          <groupId>net.openhft</groupId>
          <artifactId>affinity</artifactId>
        </exclusion>
        <exclusion>
          <groupId>net.openhft</groupId>
          <artifactId>compiler</artifactId>
        </exclusion>
        <exclusion>
          <groupId>net.java.dev.jna</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>com.github.jnr</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>commons-cli</groupId>
          <artifactId>commons-cli</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>

    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Every other module waits for this one, and its tests spend much of their time waiting for the disk. -->
          <forkCount>2</forkCount>
          <systemPropertyVariables>
            <org.slf4j.simpleLogger.logFile>target/test-${surefire.forkNumber}.log</org.slf4j.simpleLogger.logFile>
            <jqwik.database>target/jqwik-database-${surefire.forkNumber}</jqwik.database>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <!-- The engine suite, for the tests of the other engines. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <includes>io/**</includes>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <compilerArgs combine.children="append">
                <!-- Java 25 refuses a string concatenation for good if the heap runs out while it is being linked. -->
                <arg>-XDstringConcat=inline</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Runs tests a second time as on Windows, with NtfsRules on each disk step. -Dtest=... leaves it out. -->
    <profile>
      <id>ntfs</id>
      <activation>
        <os>
          <name>Linux</name>
        </os>
        <property>
          <name>!test</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <id>ntfs</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <reportNameSuffix>ntfs</reportNameSuffix>
                  <includes>
                    <include>AdminTest</include>
                    <include>AppendAndReadTest</include>
                    <include>CapacityTest</include>
                    <include>CompressionTest</include>
                    <include>DedupDiskTest</include>
                    <include>DirectoriesTest</include>
                    <include>DiskEngineTest</include>
                    <include>DiskReadingTest</include>
                    <include>LinkedFolderTest</include>
                    <include>OpenFilesTest</include>
                    <include>PackedReadingTest</include>
                    <include>ResetTimeTest</include>
                    <include>RetentionTest</include>
                    <include>StreamsTest</include>
                  </includes>
                  <excludes>
                    <exclude>none</exclude>
                  </excludes>
                  <systemPropertyVariables>
                    <os.name>Windows 11</os.name>
                    <ntfs.rules>true</ntfs.rules>
                    <org.slf4j.simpleLogger.logFile>target/ntfs-${surefire.forkNumber}.log</org.slf4j.simpleLogger.logFile>
                    <junit.jupiter.extensions.autodetection.enabled>true</junit.jupiter.extensions.autodetection.enabled>
                  </systemPropertyVariables>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
