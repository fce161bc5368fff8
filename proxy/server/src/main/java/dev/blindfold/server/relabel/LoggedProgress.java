package dev.blindfold.server.relabel;

import org.slf4j.Logger;

/** Logs a line for each tenth of a step that it passes. */
public final class LoggedProgress implements OnlineChange.Progress {
    private final Logger log;
    private String last = "";

    public LoggedProgress(Logger log) {
        this.log = log;
    }

    @Override
    public void report(String step, long done, long total) {
        String line = step + ", " + (total == 0 ? 100 : 10 * done / total * 10) + "%";
        if (!line.equals(last)) {
            log.info("encrypting {}", line);
            last = line;
        }
    }
}
