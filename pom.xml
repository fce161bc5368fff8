<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>4.2.0</version>
    <relativePath/>
  </parent>

  <groupId>dev.blindfold</groupId>
  <artifactId>blindfold</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <name>Blindfold</name>
  <description>An encrypted-query proxy for PostgreSQL</description>

  <modules>
    <module>testkit</module>
    <module>proxy/crypto</module>
    <module>proxy/values</module>
    <module>proxy/pgwire</module>
    <module>proxy/sql</module>
    <module>schema</module>
    <module>proxy/server</module>
    <module>client</module>
    <module>replicas</module>
    <module>compatibility</module>
    <module>benchmarks</module>
  </modules>

  <properties>
    <java.version>25</java.version>
    <archunit.version>1.5.1</archunit.version>
    <bouncycastle.version>1.87</bouncycastle.version>
    <errorprone.version>2.53.0</errorprone.version>
    <forks>3</forks>
    <nullaway.version>0.14.4</nullaway.version>
    <picocli.version>4.7.7</picocli.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
    </dependency>
    <dependency>
      <!-- The JDBC driver's classes carry these annotations, and javac warns if it cannot find them. -->
      <groupId>org.checkerframework</groupId>
      <artifactId>checker-qual</artifactId>
      <version>3.55.1</version>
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
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <executions>
            <execution>
              <id>lib</id>
              <phase>package</phase>
              <goals>
                <goal>copy-dependencies</goal>
              </goals>
              <configuration>
                <includeScope>runtime</includeScope>
                <outputDirectory>${project.build.directory}/lib</outputDirectory>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>--enable-native-access=ALL-UNNAMED -XX:+UseSerialGC</argLine>
          <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
          <!-- Classes run side by side, in JVMs that each have a cluster of their own. -->
          <forkCount>${forks}</forkCount>
          <!-- The longest classes then start early enough not to run alone at the end. -->
          <runOrder>alphabetical</runOrder>
          <systemPropertyVariables>
            <blindfold.root>${maven.multiModuleProjectDirectory}</blindfold.root>
            <blindfold.parser>${maven.multiModuleProjectDirectory}/proxy/sql/target/libblindfold_parser.so</blindfold.parser>
          </systemPropertyVariables>
        </configuration>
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
  </build>

  <profiles>
    <!-- Error Prone on all code and NullAway on the source. A profile, because it triples the compile time. -->
    <profile>
      <id>lint</id>
      <properties>
        <!-- Error Prone stops at the first file that fails. Set this to false to see every warning at once. -->
        <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
        <!-- Arrays in records are wire bytes and ciphertexts, which are never compared as records. -->
        <errorprone.flags>-Xplugin:ErrorProne -Xep:ArrayRecordComponent:OFF -XepExcludedPaths:.*/generated-sources/.* -XepOpt:NullAway:AnnotatedPackages=dev.blindfold -XepOpt:NullAway:JSpecifyMode=true</errorprone.flags>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <showWarnings>true</showWarnings>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>${errorprone.version}</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>${nullaway.version}</version>
                </path>
              </annotationProcessorPaths>
              <compilerArgs>
                <arg>-Xlint:all,-processing,-restricted,-serial,-classfile,-path</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:ERROR</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
