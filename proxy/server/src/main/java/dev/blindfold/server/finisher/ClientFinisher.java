package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.values.Collation;
import dev.blindfold.values.FastValues;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SortKeys;
import dev.blindfold.values.Values;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One client's work in the private database. COPY uses it from several threads at once. */
final class ClientFinisher implements Finisher {
    private record Known(Settings settings, Values values) {}

    private final FinishingDatabase database;
    private final @Nullable SqlChannel upstream;
    private final Set<Use> uses = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Known last;

    ClientFinisher(FinishingDatabase database, @Nullable SqlChannel upstream) {
        this.upstream = upstream;
        this.database = database;
    }

    @Override
    public <T extends @Nullable Object> T use(Settings settings, Function<SqlChannel, T> work) {
        Use use = new Use(database);
        uses.add(use);
        try {
            return use.run(settings, channel -> work.apply(withCollations(use.guarded(channel, settings), settings)));
        } finally {
            uses.remove(use);
        }
    }

    @Override
    public Optional<SortKeys> sortKeys(Collation collation) {
        return database.sortKeys().find(collation);
    }

    @Override
    public Values values(Settings settings) {
        Known known = last;
        if (known == null || !known.settings().equals(settings)) {
            Values exact = new DatabaseValues(this, settings, database.collation());
            known = new Known(
                    settings,
                    new FastValues(
                            settings,
                            database.zones().find(settings.get("TimeZone")).orElse(null),
                            exact));
            last = known;
        }
        return known.values();
    }

    @Override
    public void cancel() {
        uses.forEach(Use::cancel);
    }

    private SqlChannel withCollations(SqlChannel channel, Settings settings) {
        return upstream == null
                ? channel
                : new UserCollations(channel, upstream, database.mayBeUnlike(), work -> use(settings, work));
    }
}
