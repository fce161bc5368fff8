package dev.blindfold.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SetupException;
import java.io.BufferedReader;
import java.io.Console;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Optional;

/** Passwords come from a prompt, or else one to a line of standard input. Arguments would show in {@code ps}. */
final class Passwords {
    private final BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));

    String read(String what) {
        return Optional.ofNullable(System.console())
                .filter(Console::isTerminal)
                .map(console -> prompt(console, what))
                .orElseGet(() -> nextLine(what));
    }

    private static String prompt(Console console, String what) {
        char[] first = console.readPassword("Enter the %s: ", what);
        if (first == null || !Arrays.equals(first, console.readPassword("Again: "))) {
            throw new SetupException("the two entries differ");
        }
        return new String(first);
    }

    private String nextLine(String what) {
        try {
            String line = input.readLine();
            if (line == null) {
                throw new SetupException("standard input ended before the " + what);
            }
            return line;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
