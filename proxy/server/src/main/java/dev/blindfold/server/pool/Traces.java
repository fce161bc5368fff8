package dev.blindfold.server.pool;

import java.util.EnumSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a text may do to its connection. It errs towards too much, which costs only time.
 *
 * @param settings the custom settings that it may set, since the database cannot list those
 * @param settingParameters the parameters, from 0, that name a setting to be set
 * @param words its names, in lower case
 * @param sequences the OIDs of those that it may draw from
 */
record Traces(
        Set<Trace> kinds,
        Set<String> settings,
        Set<Integer> settingParameters,
        Set<String> words,
        Set<Integer> sequences) {
    static final Traces NONE = of();

    static Traces of(Trace... kinds) {
        return new Traces(Set.of(kinds), Set.of(), Set.of(), Set.of(), Set.of());
    }

    static Traces drawing(Set<Integer> sequences) {
        return new Traces(Set.of(), Set.of(), Set.of(), Set.of(), sequences);
    }

    boolean has(Trace kind) {
        return kinds.contains(kind);
    }

    /** With the effects of code that it runs. The same instance if that adds nothing. */
    Traces and(Traces code) {
        return kinds.containsAll(code.kinds)
                        && settings.containsAll(code.settings)
                        && sequences.containsAll(code.sequences)
                ? this
                : new Traces(
                        union(kinds, code.kinds),
                        union(settings, code.settings),
                        settingParameters,
                        words,
                        union(sequences, code.sequences));
    }

    /** What counts of code that any statement may run without naming it, such as a trigger's. */
    Traces unnamed() {
        Set<Trace> lasting = EnumSet.of(Trace.LEAVES_STATE, Trace.PINS, Trace.UNSETTLES, Trace.COMPUTES_NAMES);
        lasting.retainAll(kinds);
        return new Traces(lasting, settings, Set.of(), Set.of(), Set.of());
    }

    private static <T> Set<T> union(Set<T> some, Set<T> others) {
        return Stream.concat(some.stream(), others.stream()).collect(Collectors.toUnmodifiableSet());
    }
}
