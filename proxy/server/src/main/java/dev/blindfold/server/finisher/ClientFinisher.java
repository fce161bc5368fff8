package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Piecewise;
import dev.blindfold.server.definition.DefinitionSource;
import dev.blindfold.server.definition.Definitions;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Description;
import dev.blindfold.values.FastValues;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SortKeys;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One client's work in the private database. COPY uses it from several threads at once. */
final class ClientFinisher implements Finisher {
    private record Known(Settings settings, Values values) {}

    private final FinishingDatabase database;
    private final DefinitionSource definitions;
    private final Set<Use> uses = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Known last;

    ClientFinisher(FinishingDatabase database, DefinitionSource definitions) {
        this.definitions = definitions;
        this.database = database;
    }

    @Override
    public <T extends @Nullable Object> T use(Settings settings, Function<SqlChannel, T> work) {
        return using(
                definitions.current(),
                use -> use.run(
                        settings, channel -> work.apply(use.translation().around(use.guarded(channel, settings)))));
    }

    @Override
    public Worker prepare(Settings settings, String sql) {
        Definitions fixed = definitions.current();
        return new Worker() {
            @Override
            public List<SqlType> describe(String part, List<SqlType> parameters) {
                Description description = using(
                        fixed,
                        use -> use.run(
                                settings,
                                channel -> use.translation().around(channel).describe(part, parameters)));
                return Lists.map(description.fields(), Description.Field::type);
            }

            @Override
            public void run(Request request, List<SqlType> types, List<Piecewise> arrays, Consumer<Row> sink) {
                using(fixed, use -> use.exchange(settings, new Exchange(request, types, arrays), sink));
            }

            @Override
            public long mostBytes() {
                return database.mostArrayBytes();
            }
        };
    }

    @Override
    public Optional<SortKeys> sortKeys(Collation collation) {
        return database.sortKeys().find(collation);
    }

    @Override
    public Values values(Settings settings) {
        Known known = last;
        if (known == null || !known.settings().equals(settings)) {
            Values exact = new DatabaseValues(this, settings, database.collation(), definitions);
            known = new Known(
                    settings,
                    new FastValues(
                            settings,
                            database.zones().find(settings.get("TimeZone")).orElse(null),
                            definitions,
                            exact));
            last = known;
        }
        return known.values();
    }

    @Override
    public void cancel() {
        uses.forEach(Use::cancel);
    }

    private <T extends @Nullable Object> T using(Definitions wanted, Function<Use, T> work) {
        Use use = new Use(database, wanted);
        uses.add(use);
        try {
            return work.apply(use);
        } finally {
            uses.remove(use);
        }
    }
}
