package dev.blindfold.server.keys;

import dev.blindfold.values.error.SetupException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a serving proxy does for its key file. None of it is needed to serve, so a failure is only logged. */
public final class KeyKeeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KeyKeeper.class);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);
    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);

    private final KeyFile file;
    private final Handover handover;
    private final Thread thread =
            Thread.ofPlatform().daemon().name("key-keeper").unstarted(this::keep);
    private final Set<String> failing = ConcurrentHashMap.newKeySet();
    private Duration pause = LONGEST_PAUSE;
    private boolean closed;

    private KeyKeeper(KeyFile file) {
        this.file = file;
        handover = file.attend();
    }

    public static KeyKeeper start(KeyFile file) {
        KeyKeeper keeper = new KeyKeeper(file);
        keeper.announce();
        keeper.thread.start();
        return keeper;
    }

    @Override
    public synchronized void close() {
        closed = true;
        thread.interrupt();
        attempt("remove this proxy's public key from the home", handover::withdraw);
    }

    private void keep() {
        while (true) {
            attempt("renew the login to the key source", this::renewLogin);
            attempt("check the master key against its source's newest version", this::reseal);
            try {
                Thread.sleep(pause);
            } catch (InterruptedException _) {
                return;
            }
            announce();
        }
    }

    private synchronized void announce() {
        if (!closed) {
            attempt("leave a public key in the home, for the next rotation", handover::announce);
        }
    }

    /** A third of the login's life, so that one failure is not the end of it. */
    private void renewLogin() {
        Duration third = file.renewLogin().map(life -> life.dividedBy(3)).orElse(LONGEST_PAUSE);
        pause = Collections.max(List.of(SHORTEST_PAUSE, Collections.min(List.of(third, LONGEST_PAUSE))));
    }

    private void reseal() {
        if (file.resealOutdated()) {
            LOG.info("sealed {} under its source's newest version: back up the home again", KeyFile.NAME);
        }
    }

    private void attempt(String what, Runnable work) {
        try {
            work.run();
            failing.remove(what);
        } catch (RuntimeException e) {
            if (failing.add(what) && !Thread.currentThread().isInterrupted()) {
                LOG.warn("cannot {}: {}", what, e instanceof SetupException ? e.getMessage() : e.getClass());
            }
        }
    }
}
