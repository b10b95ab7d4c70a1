<?xml version="1.0" encoding="UTF-8"?>
<!-- Lists the jars that Launcher.java runs on. Nothing is built from this file. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lorepath</groupId>
  <artifactId>neo4j-test-server</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- 5.26 is the last line of releases that runs on Java 17. -->
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>5.26.30</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
      </plugin>
    </plugins>
  </build>
</project>
