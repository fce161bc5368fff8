package dev.blindfold.client.space;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SpaceShellTest {
    private final String uri = Stack.shared().proxied().uri();

    @Test
    void runsAScriptFromStandardInput() {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        ProcessBuilder shell =
                new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), SpaceShell.class.getName(), uri);
        assertThat(Machine.run(shell, """
                \uFEFF# The paper's template, and the tuples that it does and does not match.
                crypt t (integer =, < + &, =, %)
                out t (1, 2, a, hi)
                out t (1, 7, a, 14)
                out t (1, 2, b, 4)
                out t (2, -3, "*", "né, \\"b\\" (c)\\n")

                rdAll t (1, *, a, *)
                rdSum t (*, >= 2, *, *)
                rdProd t *, *, <> b, *
                inp t (*, *, "*", % NÉ c)
                rdp t (2, *, *, *)
                in t (*, > 5, *, *) 0.1
                rd t (*, >5, *, *) 0.1
                inAll t (*, <= 2, *, *)
                """)).isEqualTo(new Machine.Outcome(0, """
                (1, 2, "a", "hi")
                (1, 7, "a", "14")
                (11)
                (-42)
                (2, -3, "*", "né, \\"b\\" (c)\\n")
                none
                (1, 7, "a", "14")
                none
                (1, 2, "a", "hi")
                (1, 2, "b", "4")
                """));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rdp one (< a)      | does not allow <
            out one (a, b)     | one has 1 fields, not 2
            out one (*)        | needs double quotes
            out one (a         | needs double quotes
            out one ("a)       | not closed
            out one ("a" b)    | closing quote
            out one ("\\q")    | a backslash
            out one ("\\x00")  | no NUL
            out one (a) 5      | only rd and in
            in one (a)         | need a timeout
            take one (a)       | no command take
            rdp                | expected COMMAND
            crypt two (?)      | not by ?
            crypt two (=,)     | needs a kind or an operation
            """)
    void aScriptStopsAtItsFirstMistake(String line, String message) throws InterruptedException {
        Machine.Outcome outcome = run(false, "crypt one (=)\n" + line + "\nrdSum unreached (*)\n", uri);
        assertThat(outcome.status()).isEqualTo(1);
        assertThat(outcome.output())
                .startsWith("blindfold: line 2: ")
                .contains(message)
                .hasLineCount(1);
    }

    @Test
    void aTerminalGoesOnAfterAMistake() throws InterruptedException {
        assertThat(run(true, "crypt sealed (.)\nrdp sealed (a)\nrdp sealed *\nquit\n", uri)
                        .output())
                .contains("does not allow =")
                .endsWith("space> none\nspace> ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"inAll kept (*)", "inp kept (a)", "in kept (a) 1"})
    void whatCannotBePrintedIsNotTaken(String line) throws InterruptedException, FileNotFoundException {
        run(false, "crypt kept (=)\ninAll kept (*)\nout kept (a)\nout kept (b)\n", uri);
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        try (PrintStream full = new PrintStream("/dev/full")) {
            SpaceShell shell = new SpaceShell(full, new PrintStream(errors, true, UTF_8), false);
            assertThat(shell.run(new ByteArrayInputStream(line.getBytes(UTF_8)), uri))
                    .isEqualTo(1);
        }
        assertThat(errors.toString(UTF_8)).contains("cannot write the output");
        assertThat(run(false, "rdAll kept (*)", uri).output()).isEqualTo("(\"a\")\n(\"b\")\n");
    }

    @Test
    void aBadAddressIsNotEchoed() throws InterruptedException {
        assertThat(run(false, "", "mysql://app:hunter2@127.0.0.1/db")).satisfies(it -> {
            assertThat(it.status()).isEqualTo(2);
            assertThat(it.output()).contains("expected postgresql://").doesNotContain("hunter2");
        });
        assertThat(run(false, "", Stack.shared().proxied().as("app", "wrong").uri())
                        .output())
                .contains("28P01");
    }

    @Test
    void anyTextSurvivesQuoting() {
        Random random = new Random(1);
        for (int i = 0; i < 1000; i++) {
            String text = random.ints(random.nextInt(8), 0, 10)
                    .mapToObj(at -> "\"\\,nx0\n\r\u001b ".substring(at, at + 1))
                    .collect(Collectors.joining());
            assertThat(Words.split(Words.quote(text) + ", " + Words.quote(text)))
                    .map(Words::unquote)
                    .containsExactly(text, text);
        }
    }

    private static Machine.Outcome run(boolean interactive, String input, String... arguments)
            throws InterruptedException {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        PrintStream printer = new PrintStream(output, true, UTF_8);
        int status = new SpaceShell(printer, printer, interactive)
                .run(new ByteArrayInputStream(input.getBytes(UTF_8)), arguments);
        return new Machine.Outcome(status, output.toString(UTF_8));
    }
}
