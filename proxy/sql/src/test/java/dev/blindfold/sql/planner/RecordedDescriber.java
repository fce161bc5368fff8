package dev.blindfold.sql.planner;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.TableFacts;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Answers for one query over {@link MemoryCatalog}, from the names of the types of its fetch and of its outputs. */
record RecordedDescriber(String fetched, String returned) implements Describer {
    private static final Map<String, SqlType> TYPES =
            Map.of("bool", SqlType.BOOLEAN, "bytea", SqlType.BYTEA, "int4", SqlType.INTEGER, "int8", SqlType.BIGINT);

    @Override
    public Description inDatabase(Printed statement, List<SqlType> parameters) {
        return describe(parameters, fetched);
    }

    @Override
    public Description inFinisher(Printed statement, List<SqlType> parameters) {
        return describe(parameters, returned);
    }

    @Override
    public TableFacts statistics(int table) {
        return new TableFacts(primaryKey(table), table == MemoryCatalog.SALE.oid() ? 1e6 : 50, Map.of(), Map.of());
    }

    @Override
    public Set<String> primaryKey(int table) {
        return Set.of("id");
    }

    @Override
    public Provenance provenance() {
        return Provenance.CLIENT;
    }

    @Override
    public Optional<Name> collation(Printed query, List<SqlType> parameters) {
        return Optional.empty();
    }

    @Override
    public void requireAssignable(SqlType source, SqlType target) {
        throw new AssertionError("a query assigns nothing");
    }

    @Override
    public Optional<String> triggerOnProposed(int table, Set<String> columns) {
        return Optional.empty();
    }

    @Override
    public EncryptedColumn anyColumn() {
        return requireNonNull(MemoryCatalog.SHOP.columns().getLast().encrypted());
    }

    @Override
    public WriteFacts writeFacts(int relation) {
        throw new AssertionError("a query writes nothing");
    }

    @Override
    public List<RowRule> rowRules(Relation table) {
        return List.of();
    }

    @Override
    public Randomness randomness(String routine) {
        return Randomness.NONE;
    }

    @Override
    public Tables tables(Work work) {
        throw new AssertionError("a query writes nothing");
    }

    @Override
    public boolean hasFixedTimeZone() {
        return true;
    }

    private static Description describe(List<SqlType> parameters, String types) {
        return new Description(
                parameters,
                Stream.of(types.split(" "))
                        .map(name -> new Description.Field(name, 0, 0, requireNonNull(TYPES.get(name)), -1))
                        .toList());
    }
}
