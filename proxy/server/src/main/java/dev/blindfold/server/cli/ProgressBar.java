package dev.blindfold.server.cli;

import dev.blindfold.server.relabel.OnlineChange;
import java.io.Console;
import java.util.Optional;

/** Draws a step's progress on standard error: in place on a terminal, and otherwise a line for each tenth. */
final class ProgressBar implements OnlineChange.Progress {
    private static final int WIDTH = 30;

    private final boolean terminal =
            Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent();
    private String last = "";

    @Override
    public void report(String step, long done, long total) {
        int percent = total == 0 ? 100 : (int) (100 * done / total);
        String shown = step + " " + (terminal ? percent : percent / 10);
        if (!shown.equals(last)) {
            int filled = WIDTH * percent / 100;
            String bar = "%s [%s%s] %d%%".formatted(step, "#".repeat(filled), " ".repeat(WIDTH - filled), percent);
            System.err.print(terminal ? "\r\033[K" + bar + (percent == 100 ? "\n" : "") : bar + "\n");
            last = shown;
        }
    }
}
