package dev.blindfold.sql.planner;

import dev.blindfold.sql.catalog.Additions;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.catalog.Signature;
import dev.blindfold.sql.catalog.TypeTraits;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Description;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Two tables of integers, and functions that are all built in. */
final class MemoryCatalog implements Catalog {
    static final Relation SHOP = table(1, "shop", plain(1, "id"), sealed("shop", 2, "code", Capability.STORE));
    static final Relation SALE = table(
            2,
            "sale",
            plain(1, "id"),
            plain(2, "shop"),
            sealed("sale", 3, "amount", Capability.STORE),
            sealed("sale", 4, "kind", Capability.EQUALITY),
            sealed("sale", 5, "day", Capability.ORDER));

    private static final Set<String> AGGREGATES = Set.of("count", "sum", "avg", "min", "max", "rank");

    @Override
    public Optional<Relation> relation(Name name) {
        return List.of(SHOP, SALE).stream()
                .filter(table -> table.name().name().equals(name.name()))
                .findFirst();
    }

    @Override
    public Optional<Routine> routine(Name name) {
        Signature any = new Signature(true, "pg_catalog", 0, List.of(SqlType.INTEGER.oid()), List.of(), 0, 1);
        return Optional.of(new Routine(
                List.of(new Overload(any, AGGREGATES.contains(name.name()), 'i', false, List.of(), false, null)),
                null));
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
        return Map.of();
    }

    @Override
    public Optional<SqlType> type(String spelling) {
        return Optional.empty();
    }

    @Override
    public String spelling(SqlType type) {
        return BuiltinTypes.spelling(type);
    }

    @Override
    public List<Description.Field> outputs(String query) {
        throw new AssertionError(query);
    }

    private static Relation table(int oid, String name, Relation.Column... columns) {
        return new Relation(oid, new Name("public", name), 'r', List.of(columns), null);
    }

    private static Relation.Column plain(int number, String name) {
        return new Relation.Column(name, number, SqlType.INTEGER, null, null, Map.of());
    }

    private static Relation.Column sealed(String table, int number, String name, Capability capability) {
        CellFormat format = switch (capability) {
            case ORDER -> CellFormat.ORDERED;
            case EQUALITY -> CellFormat.DETERMINISTIC;
            default -> CellFormat.RANDOMIZED;
        };
        KeyRef key = new KeyRef(number, format, Family.INTEGER, Collation.C);
        EncryptedColumn column = new EncryptedColumn(
                number, table + "." + name, SqlType.INTEGER, Label.of(capability), key, null, List.of(), null);
        return new Relation.Column(name, number, SqlType.INTEGER, null, column, Map.of());
    }
}
