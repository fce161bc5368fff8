package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.Temporaries;
import dev.blindfold.sql.catalog.Additions;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.catalog.Signature;
import dev.blindfold.sql.catalog.TypeTraits;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Resolves the names in a routine, whose caller may have any search path. A name means an encrypted relation if it
 * can. It asks the database nothing that could fail, and so types no expression.
 */
final class AnyPath {
    private static final String RELATIONS = """
            SELECT c.oid, (pg_catalog.pg_identify_object_as_address(c.tableoid, c.oid, 0)).object_names[1]
            FROM pg_catalog.pg_class c
            WHERE relname OPERATOR(pg_catalog.=) $1 AND NOT pg_catalog.pg_is_other_temp_schema(relnamespace) ORDER BY 1""";

    private final CatalogView session;
    private final Snapshot snapshot;
    private final Map<Name, List<Relation>> meanings = new HashMap<>();
    private final Map<Name, Optional<Routine>> routines = new HashMap<>();

    AnyPath(CatalogView session, Snapshot snapshot) {
        this.session = session;
        this.snapshot = snapshot;
    }

    boolean isEncrypted(Name name) {
        return (snapshot.isEncryptedName(name.name())
                        || session.temporaries().encrypted().contains(name.name()))
                && meanings(name).stream().anyMatch(Relation::isEncrypted);
    }

    Optional<Relation> relation(int oid) {
        return RelationLookup.ofColumns(session).find(oid);
    }

    /** Enough catalogs for each name to have each of its meanings in one. */
    List<Catalog> catalogs(Collection<Name> names, Map<Name, Relation> fixed) {
        int most = names.stream()
                .filter(this::isEncrypted)
                .mapToInt(name -> meanings(name).size())
                .max()
                .orElse(1);
        return Lists.generate(most, choice -> new Choice(choice, fixed));
    }

    /** The encrypted relations of the name, one for each way of labelling them; failing that, any other. */
    private List<Relation> meanings(Name name) {
        return meanings.computeIfAbsent(name, _ -> {
            Map<Object, Integer> kinds = new LinkedHashMap<>();
            for (Row row : session.database().query(RELATIONS, name.name())) {
                if (!row.isNull(1) && (name.schema() == null || name.schema().equals(row.text(1)))) {
                    kinds.putIfAbsent(labelsOf(new Name(row.text(1), name.name())), row.integer(0));
                }
            }
            List<Relation> all = kinds.values().stream()
                    .flatMap(oid -> relation(oid).stream())
                    .toList();
            List<Relation> encrypted =
                    all.stream().filter(Relation::isEncrypted).toList();
            return encrypted.isEmpty() ? all : encrypted;
        });
    }

    private Object labelsOf(Name relation) {
        Contents contents = snapshot.contents();
        Map<String, Optional<Label>> labels = new HashMap<>();
        contents.placements()
                .getOrDefault(relation, Map.of())
                .forEach((column, id) -> labels.put(
                        column, Optional.ofNullable(contents.columns().get(id)).map(EncryptedColumn::label)));
        return Temporaries.includes(relation) || contents.isExpanded(relation) ? relation : labels;
    }

    private final class Choice implements Catalog {
        private final int choice;
        private final Map<Name, Relation> fixed;

        Choice(int choice, Map<Name, Relation> fixed) {
            this.choice = choice;
            this.fixed = fixed;
        }

        @Override
        public Optional<Relation> relation(Name name) {
            List<Relation> all = fixed.containsKey(name) ? List.of(fixed.get(name)) : meanings(name);
            return all.isEmpty() ? Optional.empty() : Optional.of(all.get(choice % all.size()));
        }

        /** Which overload is meant does not matter here, and choosing would need types. */
        @Override
        public Optional<Routine> routine(Name name) {
            return routines.computeIfAbsent(name, _ -> {
                List<Overload> all = OverloadLookup.routinesAnywhere(session.database(), name);
                List<Overload> builtin =
                        all.stream().filter(it -> it.signature().builtin()).toList();
                return all.isEmpty()
                        ? Optional.empty()
                        : Optional.of(new Routine(builtin.isEmpty() ? all : builtin, null));
            });
        }

        @Override
        public List<Signature> operators(Name name) {
            return List.of();
        }

        @Override
        public Additions additions() {
            return Additions.NONE;
        }

        @Override
        public Map<Integer, TypeTraits> traits(Set<Integer> types) {
            return OverloadLookup.traits(session.database(), types);
        }

        @Override
        public Optional<SqlType> type(String spelling) {
            return Optional.empty();
        }

        @Override
        public String spelling(SqlType type) {
            return TypeLookup.spelling(session, type);
        }

        @Override
        public List<Description.Field> outputs(String query) {
            throw SqlException.refusal("the statement's meaning depends on types", "Run it on the trusted side.");
        }
    }
}
