package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import dev.blindfold.server.auth.Identity;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The trees and plans that sessions have lately made, for the other sessions of the same user. A session takes a plan only
 * once its own look-ups have confirmed it. Users do not share, or one could tell by the time what another has sent.
 */
public final class SharedPlans {
    private static final int LONGEST_TEXT = 8 * 1024;

    /** DDL made directly may change something that no plan keeps a record of. New sessions notice after this long. */
    private static final Duration LIFE = Duration.ofSeconds(30);

    // Rough sizes of a statement's trees and plan.
    private static final int BASE_BYTES = 4096;
    private static final int BYTES_PER_CHARACTER = 100;

    private record Text(String user, String sql) {}

    /** A plan's errors point into the whole text, of which the statement starts at an offset. */
    record Key(String user, String sql, int start, List<SqlType> declared, Settings settings, Object edition) {}

    /** Neither part may lead to the session that made it. */
    record Entry(Planned planned, Planning.Answers answers) {}

    private static final Cache<Text, List<ParsedStatement>> TREES = cache(Text::sql);
    private static final Cache<Key, Entry> PLANS = cache(Key::sql);

    private SharedPlans() {}

    public static List<ParsedStatement> parse(Identity user, String sql) {
        if (sql.length() > LONGEST_TEXT) {
            return ParsedStatement.parseAll(sql);
        }
        Text text = new Text(user.name(), sql);
        List<ParsedStatement> parsed = TREES.getIfPresent(text);
        if (parsed == null) {
            parsed = List.copyOf(ParsedStatement.parseAll(sql));
            TREES.put(text, parsed);
        }
        return parsed;
    }

    /** Null for a statement whose plan is not to be shared. This may use the database. */
    static @Nullable Key key(Context context, ParsedStatement statement, List<SqlType> declared) {
        Object edition = statement.source().length <= LONGEST_TEXT
                        && statement.provenance().equals(Provenance.CLIENT)
                ? context.catalog().edition()
                : null;
        return edition == null
                ? null
                : new Key(
                        context.identity().name(),
                        new String(statement.source(), UTF_8),
                        statement.start(),
                        declared,
                        context.settings(),
                        edition);
    }

    static @Nullable Entry find(Key key) {
        return PLANS.getIfPresent(key);
    }

    static void add(Key key, Entry entry) {
        PLANS.put(key, entry);
    }

    private static <K, V> Cache<K, V> cache(Function<K, String> text) {
        return Caffeine.newBuilder()
                .maximumWeight(Math.min(Runtime.getRuntime().maxMemory() / 64, 64 << 20))
                .weigher((K key, V _) ->
                        BASE_BYTES + BYTES_PER_CHARACTER * text.apply(key).length())
                .expireAfterWrite(LIFE)
                .scheduler(Scheduler.systemScheduler())
                .build();
    }
}
