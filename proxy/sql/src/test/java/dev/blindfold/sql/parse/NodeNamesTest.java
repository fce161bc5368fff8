package dev.blindfold.sql.parse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A field that the parser has renamed reads as absent, so each name in the source must be one that it prints. */
class NodeNamesTest {
    private static final Pattern READ = Pattern.compile(
            "\\.(?:(?:has|text|optionalText|number|flag|child|optionalChild|children|names)\\(|is\\((?=\"[A-Z]))\"(\\w+)\"\\)");
    private static final Pattern ENUM_VALUE = Pattern.compile("\"((?:AT|CONSTR|OBJECT|TRANS_STMT|VAR)_\\w*[^_\\W])\"");

    @Test
    void everyNameThatIsReadFromTheTreeExists() throws IOException {
        String library = Files.readString(Path.of(System.getProperty("blindfold.parser")), ISO_8859_1);
        Set<String> printed = new TreeSet<>();
        for (String source : readersOfTheTree()) {
            READ.matcher(source).results().forEach(it -> printed.add('"' + it.group(1) + "\":"));
            ENUM_VALUE.matcher(source).results().forEach(it -> printed.add(it.group(1) + '\0'));
        }
        assertThat(printed).hasSizeGreaterThan(100);
        assertThat(printed.stream().filter(name -> !library.contains(name))).isEmpty();
    }

    private static List<String> readersOfTheTree() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(System.getProperty("blindfold.root"), "proxy"))) {
            return files.filter(file -> file.toString().matches(".*/src/main/.*\\.java"))
                    .map(NodeNamesTest::read)
                    .filter(source -> source.contains("import dev.blindfold.sql.parse.Node;")
                            || source.startsWith("package dev.blindfold.sql.parse;"))
                    .toList();
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
