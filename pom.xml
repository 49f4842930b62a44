<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.streamlog</groupId>
  <artifactId>stream-log-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>

  <name>stream-log</name>
  <description>A disk-backed, replayable stream for Apache Camel and Java, with no broker to run.</description>

  <!-- What the demo needs. The rest are in the profile all-modules. -->
  <modules>
    <module>camel-stream-log/core</module>
    <module>camel-stream-log/component</module>
    <module>examples/quickstart</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2026-12-25T00:00:00Z</project.build.outputTimestamp>

    <camel.version>4.18.0</camel.version>
    <chronicle-queue.version>2026.4</chronicle-queue.version>
    <slf4j.version>2.0.17</slf4j.version>
    <!-- The oldest client that is supported, which is compiled against; and the newest release, which the tests' brokers run. -->
    <kafka-clients.version>3.9.1</kafka-clients.version>
    <kafka-newest.version>4.4.0</kafka-newest.version>

    <!-- What Chronicle needs from the JVM, as command-line flags and as manifest entries. -->
    <stream-log.jvm.flags>--add-opens=java.base/java.lang.reflect=ALL-UNNAMED --add-exports=java.base/sun.nio.ch=ALL-UNNAMED --add-exports=java.base/jdk.internal.ref=ALL-UNNAMED</stream-log.jvm.flags>
    <stream-log.manifest.opens>java.base/java.lang.reflect</stream-log.manifest.opens>
    <stream-log.manifest.exports>java.base/sun.nio.ch java.base/jdk.internal.ref</stream-log.manifest.exports>

    <!-- Test JVMs are short-lived, so the optimising compiler costs them more than it gives. -->
    <argLine>${stream-log.jvm.flags} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
    <errorprone.args>-Xplugin:ErrorProne -XepDisableWarningsInGeneratedCode -XepExcludedPaths:.*/target/.*</errorprone.args>

    <!-- Each published jar sets its name on the module path. Users' modules require it, so it never changes. -->
    <module.name/>

    <!-- Where .ci/build-release leaves the last release, for japicmp and the rollback test. -->
    <earlier.jars>${maven.multiModuleProjectDirectory}/target/release</earlier.jars>

    <!-- Failsafe does not read skipTests itself. -->
    <skipTests>false</skipTests>
    <skipITs>${skipTests}</skipITs>

    <!-- A module that is not installed needs no sources or Javadoc jar. -->
    <maven.install.skip>false</maven.install.skip>
    <maven.source.skip>${maven.install.skip}</maven.source.skip>
    <maven.javadoc.skip>${maven.install.skip}</maven.javadoc.skip>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-bom</artifactId>
        <version>${slf4j.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>net.jqwik</groupId>
        <artifactId>jqwik</artifactId>
        <version>1.9.3</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>4.4.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-failsafe-plugin</artifactId>
          <version>3.6.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
          <executions>
            <execution>
              <id>default-jar</id>
              <configuration>
                <archive>
                  <manifestEntries>
                    <Automatic-Module-Name>${module.name}</Automatic-Module-Name>
                  </manifestEntries>
                </archive>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>build-helper-maven-plugin</artifactId>
          <version>3.6.2</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <palantirJavaFormat>
                <version>2.103.0</version>
              </palantirJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- Maven switches this off as soon as another profile of this file is active here, which is how -Pdemo and -Pwindows build less.
         The other profiles therefore activate only where there is a src folder: in the modules, never in the root. -->
    <profile>
      <id>all-modules</id>
      <activation>
        <activeByDefault>true</activeByDefault>
      </activation>
      <modules>
        <module>camel-stream-log/json</module>
        <module>src-it/kafka-broker</module>
        <module>camel-stream-log/kafka</module>
        <module>camel-stream-log/test-kit</module>
        <module>camel-stream-log/cli</module>
        <module>camel-stream-log/quarkus</module>
        <module>examples/spring-boot</module>
        <module>examples/quarkus</module>
        <module>src-it/benchmarks</module>
        <module>src-it/manual</module>
        <module>examples/store-and-forward</module>
        <module>src-it/integrations</module>
        <module>src-it/kafka-routes</module>
        <module>src-it/faults</module>
        <module>src-it/kafka-soak</module>
        <module>src-it/compatibility</module>
        <module>src-it/windows</module>
      </modules>
    </profile>

    <!-- Runs the demo, the command line and the library on a JDK for Windows, under wine unless this is Windows. -->
    <profile>
      <id>windows</id>
      <modules>
        <module>camel-stream-log/json</module>
        <module>src-it/kafka-broker</module>
        <module>camel-stream-log/kafka</module>
        <module>camel-stream-log/cli</module>
        <module>src-it/windows</module>
      </modules>
    </profile>

    <!-- Formatting, Error Prone and NullAway. -Dquick leaves them out. -->
    <profile>
      <id>checks</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
        <file>
          <exists>${basedir}/src</exists>
        </file>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs>
                    <arg>-Werror</arg>
                    <arg>-XDcompilePolicy=simple</arg>
                    <arg>--should-stop=ifError=FLOW</arg>
                    <arg>${errorprone.args} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.streamlog</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs>
                    <arg>-Werror</arg>
                    <arg>-XDcompilePolicy=simple</arg>
                    <arg>--should-stop=ifError=FLOW</arg>
                    <arg>${errorprone.args} -Xep:NullAway:OFF -XepOpt:NullAway:AnnotatedPackages=io.streamlog</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>verify</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Sources and Javadoc jars. -Dquick leaves them out. -->
    <profile>
      <id>sources-and-javadoc</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
        <file>
          <exists>${basedir}/src</exists>
        </file>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <version>3.4.0</version>
            <executions>
              <execution>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <version>3.12.0</version>
            <configuration>
              <sourceFileIncludes>
                <include>io/streamlog/*.java</include>
                <include>io/streamlog/camel/*.java</include>
                <include>io/streamlog/test/*.java</include>
              </sourceFileIncludes>
              <sourceFileExcludes>
                <exclude>**/*Configurer.java</exclude>
                <exclude>**/*UriFactory.java</exclude>
              </sourceFileExcludes>
              <doclint>all,-missing</doclint>
              <quiet>true</quiet>
              <use>false</use>
              <detectJavaApiLink>false</detectJavaApiLink>
              <detectOfflineLinks>false</detectOfflineLinks>
              <additionalOptions>--no-platform-links</additionalOptions>
              <additionalJOption>-J-XX:TieredStopAtLevel=1</additionalJOption>
            </configuration>
            <executions>
              <execution>
                <!-- Before the jar exists, whose module name would switch Javadoc to the module path. -->
                <phase>prepare-package</phase>
                <goals>
                  <goal>jar</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- -Dearlier.version=0.1.0 fails the build if the public packages break code written for that version. -->
    <profile>
      <id>compare-api</id>
      <activation>
        <property>
          <name>earlier.version</name>
        </property>
        <file>
          <exists>${basedir}/src</exists>
        </file>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>com.github.siom79.japicmp</groupId>
            <artifactId>japicmp-maven-plugin</artifactId>
            <version>0.27.0</version>
            <configuration>
              <oldVersion>
                <file>
                  <path>${earlier.jars}/${project.artifactId}-${earlier.version}.jar</path>
                </file>
              </oldVersion>
              <parameter>
                <includeModules>
                  <includeModule>stream-log-core|camel-stream-log|camel-stream-log-test</includeModule>
                </includeModules>
                <excludes>
                  <exclude>*.internal</exclude>
                  <exclude>io.streamlog.camel.spring</exclude>
                </excludes>
                <onlyModified>true</onlyModified>
                <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
                <breakBuildOnSourceIncompatibleModifications>true</breakBuildOnSourceIncompatibleModifications>
              </parameter>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>cmp</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- mvn -q -Pdemo compiles and runs examples/quickstart. It comes last, so that it can undo the checks. -->
    <profile>
      <id>demo</id>
      <build>
        <defaultGoal>process-classes</defaultGoal>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <annotationProcessorPaths combine.self="override"/>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.self="override"/>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.self="override"/>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
