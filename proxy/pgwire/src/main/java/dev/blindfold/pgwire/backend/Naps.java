package dev.blindfold.pgwire.backend;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.message.Parse;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Keeps a backend asleep in short statements. An idle one would ignore a cancel. */
final class Naps implements Reply {
    private static final String NAME = "blindfold nap";
    private static final String SQL = "SELECT pg_catalog.pg_sleep($1) /* blindfold is finishing a statement */";
    private static final String ALLOWED =
            "SELECT pg_catalog.has_function_privilege('pg_catalog.pg_sleep(pg_catalog.float8)', 'EXECUTE')";

    /** So few that sending them never has to wait for their answers. */
    private static final int MOST_AT_ONCE = 200;

    private final Backend backend;
    private final BooleanSupplier wanted;
    private final long start = System.nanoTime();
    private int sent;

    private Naps(Backend backend, BooleanSupplier wanted) {
        this.backend = backend;
        this.wanted = wanted;
    }

    static void take(Backend backend, BooleanSupplier wanted) {
        if (!backend.channel().query(ALLOWED).getFirst().flag(0)) {
            return;
        }
        Naps naps = new Naps(backend, wanted);
        backend.close('S', NAME, Reply.IGNORE);
        backend.parse(new Parse(NAME, SQL, List.of()), Reply.IGNORE);
        while (wanted.getAsBoolean()) {
            naps.sent = 0;
            // With the next one always waiting, the backend is never idle between two.
            naps.send();
            naps.send();
            backend.await();
        }
        backend.close('S', NAME, Reply.IGNORE);
    }

    @Override
    public boolean accept(Message message) {
        boolean ended = Reply.endsExecute(message);
        if (ended && sent < MOST_AT_ONCE && wanted.getAsBoolean()) {
            send();
        }
        return ended;
    }

    /** The last ones delay the answer, so they are short beside the time that has passed. */
    private void send() {
        double seconds = Math.clamp((System.nanoTime() - start) / 25e9, 0.008, 0.1);
        sent++;
        backend.bind(new Bind(NAME, NAME, List.of(Parameter.from(seconds)), Formats.TEXT), Reply.IGNORE);
        backend.execute(NAME, 0, this);
        backend.close('P', NAME, Reply.IGNORE);
        backend.out().begin('H').end();
        backend.out().flush();
    }
}
