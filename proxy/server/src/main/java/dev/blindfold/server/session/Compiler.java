package dev.blindfold.server.session;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.sql.command.PositionedWrite;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Skeleton;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.parse.Template;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import java.lang.ref.SoftReference;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns texts into commands. A text that was seen before, even with other literals, is neither parsed nor planned. */
final class Compiler {
    private static final int MOST_CACHED = 256;
    private static final int LONGEST_CACHED = 8 * 1024;

    /** Where a text comes from. Only in a named statement can anything refer to the parameters later. */
    enum Use {
        QUERY,
        UNNAMED,
        NAMED
    }

    /** The settings are those that the proxy read its literals under, if it read any. */
    private record Known(Compiled compiled, @Nullable Settings settings) {}

    private record Key(String sql, List<SqlType> declared) {}

    /** What serves every text with one skeleton. */
    private sealed interface Likeness {}

    /** Its tables are plain, so each text is relayed as it is. */
    private record PlainTables(Command.Relayed first) implements Likeness {}

    private record WithParameters(LiftedLiterals lifted) implements Likeness {}

    private record Caches(SequencedMap<Key, Known> byText, SequencedMap<String, Likeness> bySkeleton) {}

    private final ClientState state;
    private final Commands commands;

    /** Soft, since hundreds of sessions with full caches would not fit a small heap. */
    private SoftReference<Caches> caches = new SoftReference<>(null);

    Compiler(ClientState state, Commands commands) {
        this.state = state;
        this.commands = commands;
    }

    /**
     * Compiles a text of at most one statement.
     *
     * @param several told of a text with more statements, for which the result is null
     */
    @Nullable
    Compiled compile(String sql, List<SqlType> declared, Use use, Consumer<List<ParsedStatement>> several) {
        Known known = caches().byText().get(new Key(sql, declared));
        if (known != null && holds(known)) {
            return known.compiled();
        }
        Skeleton skeleton = use != Use.NAMED
                        && declared.isEmpty()
                        && sql.length() <= LONGEST_CACHED
                        && !state.server().isDormant()
                        && !HeldSettingCommands.mayConcern(sql, state)
                ? Skeleton.of(sql)
                : null;
        Compiled similar = skeleton == null ? null : fromSkeleton(sql, skeleton, use);
        if (similar != null) {
            return similar;
        }
        List<ParsedStatement> parsed = commands.parse(sql);
        if (parsed.size() > 1) {
            several.accept(parsed);
            return null;
        }
        Compiled compiled = parsed.isEmpty()
                ? new Compiled(ParsedStatement.EMPTY, declared, Command.Relayed.of("", () -> {}))
                : new Compiled(parsed.getFirst(), declared, commands.of(parsed.getFirst(), declared));
        if (sql.length() <= LONGEST_CACHED) {
            remember(
                    caches().byText(),
                    new Key(sql, declared),
                    new Known(compiled, isPlanned(compiled) ? state.settings() : null));
        }
        if (skeleton != null
                && !parsed.isEmpty()
                && !PositionedWrite.isOne(parsed.getFirst())
                && parsed.getFirst().isRowStatement()) {
            learn(skeleton, parsed.getFirst(), compiled.command());
        }
        return compiled;
    }

    private boolean holds(Known known) {
        return known.compiled().command().current().getAsBoolean()
                && (known.settings() == null
                        || known.settings()
                                .differences(state.settings(), Settings.READING)
                                .isEmpty());
    }

    private static boolean isPlanned(Compiled compiled) {
        if (compiled.command() instanceof Command.Relayed) {
            return false;
        }
        ParsedStatement source = compiled.source().get();
        return source.isRowStatement() || source.is(StatementKind.DECLARE) || source.is(StatementKind.EXPLAIN);
    }

    private void learn(Skeleton skeleton, ParsedStatement statement, Command command) {
        if (!(command instanceof Command.Relayed relayed)) {
            Statement tree = statement.tree();
            if (!(tree instanceof Write write
                    && commands.readsLiteralsApart(write.table().relation()))) {
                remember(
                        caches().bySkeleton(),
                        skeleton.key(),
                        new WithParameters(new LiftedLiterals(state, Template.of(skeleton, tree))));
            }
        } else if (relayed.anyLiterals() && relayed.sql().equals(statement.sql()) && statement.start() == 0) {
            remember(caches().bySkeleton(), skeleton.key(), new PlainTables(relayed));
        }
    }

    private @Nullable Compiled fromSkeleton(String sql, Skeleton skeleton, Use use) {
        return switch (caches().bySkeleton().get(skeleton.key())) {
            case null -> null;
            case PlainTables(Command.Relayed first) ->
                first.current().getAsBoolean()
                        ? new Compiled(
                                () -> ParsedStatement.parse(sql),
                                List.of(),
                                new Command.Relayed(sql, first.effect(), first.current(), false),
                                List.of())
                        : null;
            case WithParameters(LiftedLiterals lifted) -> {
                Template template = lifted.template();
                List<String> arguments = template.arguments(skeleton);
                if (arguments == null || arguments.isEmpty()) {
                    yield null;
                }
                Compiled general = requireNonNull(compile(template.sql(), template.types(), Use.NAMED, _ -> {}));
                if (!lifted.passAsParameters(general, arguments, use == Use.QUERY)) {
                    yield null;
                }
                yield new Compiled(
                        general.source(), general.declared(), general.command(), Lists.map(arguments, Parameter::from));
            }
        };
    }

    private Caches caches() {
        Caches held = caches.get();
        if (held == null) {
            held = new Caches(new LinkedHashMap<>(16, 0.75f, true), new LinkedHashMap<>(16, 0.75f, true));
            caches = new SoftReference<>(held);
        }
        return held;
    }

    private static <K, V> void remember(SequencedMap<K, V> cache, K key, V value) {
        cache.put(key, value);
        if (cache.size() > MOST_CACHED) {
            cache.pollFirstEntry();
        }
    }
}
