package dev.blindfold.server.pool;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a database's own code may do to a connection, at one moment. Safe for any number of threads. */
final class KnownCode {
    private static final int LONGEST_CACHED = 8 * 1024;
    private static final int CACHED_CHARACTERS = 1 << 20;
    private static final int CHARACTERS_PER_ENTRY = 200;

    /**
     * @param name null for an expression of a view, a default or the like
     * @param unnamed whether a statement can run it without naming it
     */
    record Code(@Nullable String name, Traces traces, boolean unnamed) {}

    /** A write to the relation may run the routine, or write to the relation, that has the other name. */
    record Reach(String relation, String reached) {}

    private final Map<String, Traces> sequences = new HashMap<>();
    private final Map<String, Traces> routines = new HashMap<>();
    private final Traces unnamed;
    private final String era;
    private final Cache<String, Traces> statements = Caffeine.newBuilder()
            .maximumWeight(CACHED_CHARACTERS)
            .weigher((String sql, Traces _) -> sql.length() + CHARACTERS_PER_ENTRY)
            .executor(Runnable::run)
            .build();

    /** The sequences go by their own names, and by those of the tables that draw from them. */
    KnownCode(List<Code> code, Map<String, Set<Integer>> drawnFrom, List<Reach> reaches, String era) {
        this.era = era;
        drawnFrom.forEach((name, oids) -> sequences.put(name, Traces.drawing(oids)));
        for (boolean grew = true; grew; ) {
            grew = false;
            for (Reach reach : reaches) {
                Traces known = sequences.getOrDefault(reach.relation(), Traces.NONE);
                Traces all = known.and(sequences.getOrDefault(reach.reached(), Traces.NONE))
                        .and(Traces.drawing(routines.getOrDefault(reach.reached(), Traces.NONE)
                                .sequences()));
                grew |= !all.equals(known);
                sequences.put(reach.relation(), all);
            }
            for (Code each : code) {
                if (each.name() != null) {
                    Traces known = routines.getOrDefault(each.name(), Traces.NONE);
                    Traces all = known.and(withCallees(each.traces()));
                    grew |= !all.equals(known);
                    routines.put(each.name(), all);
                }
            }
        }
        unnamed = code.stream()
                .filter(Code::unnamed)
                .map(each -> withCallees(each.traces()).unnamed())
                .reduce(Traces.NONE, Traces::and);
    }

    /** What triggers, views, defaults and policies may do in any transaction. */
    Traces unnamed() {
        return unnamed;
    }

    /** Changes whenever the settings of a role or a database do, which only new connections get. */
    String era() {
        return era;
    }

    Traces of(String sql) {
        return sql.length() > LONGEST_CACHED ? read(sql) : statements.get(sql, this::read);
    }

    /** Of a parameter that a routine may run as a statement. */
    Traces ofValue(String text) {
        return withCallees(TraceReader.ofCode(text, false));
    }

    /** Of drawing from a sequence whose name is a parameter. */
    Traces ofSequence(String name) {
        Traces drawing = Traces.of(Trace.DRAWS);
        for (String word : TraceReader.ofCode(name, false).words()) {
            drawing = drawing.and(sequences.getOrDefault(word, Traces.NONE));
        }
        return drawing;
    }

    private Traces read(String sql) {
        Traces traces = withCallees(TraceReader.ofStatement(sql, false));
        return traces.has(Trace.EXECUTES) ? withCallees(TraceReader.ofStatement(sql, true)) : traces;
    }

    private Traces withCallees(Traces own) {
        Traces all = own;
        for (String word : own.words()) {
            all = all.and(routines.getOrDefault(word, Traces.NONE));
            if (own.has(Trace.DRAWS)) {
                all = all.and(sequences.getOrDefault(word, Traces.NONE));
            }
        }
        return all;
    }
}
