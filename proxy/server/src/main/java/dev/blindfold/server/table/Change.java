package dev.blindfold.server.table;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.cell.Cells;
import dev.blindfold.server.execute.CellWriter;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Limbs;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a column is to become.
 *
 * @param target its new entry, or null to decrypt it
 * @param coercion how values get to the target's type, if that is another
 * @param using what takes the place of the column's own values, if anything
 * @param edit what becomes of each value's binary form first
 */
public record Change(
        TableColumn column,
        @Nullable EncryptedColumn target,
        Values.Coercion coercion,
        @Nullable RowValues using,
        UnaryOperator<byte[]> edit) {
    public Change(
            TableColumn column, @Nullable EncryptedColumn target, Values.Coercion coercion, @Nullable RowValues using) {
        this(column, target, coercion, using, UnaryOperator.identity());
    }

    public Change(TableColumn column, @Nullable EncryptedColumn target) {
        this(column, target, Values.Coercion.ASSIGNMENT, null);
    }

    /** Whether every row has the same value afterwards. */
    public boolean keepsValues() {
        return using == null
                && (target == null || target.type().equals(column.column().type()));
    }

    public Change withEdit(UnaryOperator<byte[]> other) {
        return new Change(column, target, coercion, using, other);
    }

    /** What the column and its companions are to hold, the cell first. */
    public List<Facet> facets() {
        return target == null ? List.of(Facet.CELL) : List.copyOf(target.facets());
    }

    /** The quoted name of the column that is to hold a facet. */
    public String nameOf(Facet facet) {
        return facet == Facet.CELL
                ? column.quoted()
                : Name.quote(requireNonNull(target).companion(facet));
    }

    /** Whether the target stores something even for a NULL. */
    public boolean binds() {
        return target != null && target.isBound();
    }

    /** What the target stores for each of the column's values. */
    public List<Map<Facet, byte[]>> seal(SchemaWork work, ColumnReader.Batch batch) {
        // Rows that are there already stay, even if a check was added NOT VALID.
        EncryptedColumn entry = ColumnRules.NONE.applyTo(requireNonNull(target)).withDomain(null);
        Values codec = work.context().values();
        List<@Nullable Datum> converted = new ArrayList<>();
        for (Datum old : batch.values()) {
            Datum value = old == null ? null : new Datum(old.type(), edit.apply(old.bytes()));
            converted.add(
                    value == null || value.type().equals(entry.type())
                            ? value
                            : codec.cast(value, entry.type(), coercion));
        }
        List<Map<Facet, byte[]>> sealed = new CellWriter(work.context(), entry).sealAll(converted);
        if (!binds()) {
            return sealed;
        }
        Cells cells = work.context().catalog().cells(entry);
        return Lists.generate(sealed.size(), row -> {
            Map<Facet, byte[]> facets = new EnumMap<>(Facet.class);
            facets.putAll(sealed.get(row));
            facets.put(Facet.BIND, cells.bindSealed(facets, batch.identities().get(row)));
            return facets;
        });
    }

    /** Whether the ciphertexts that are there already serve the target. */
    public boolean keepsCiphertext() {
        EncryptedColumn source = column.encrypted();
        return using == null
                && source != null
                && target != null
                && source.key().equals(target.key())
                && isWidened(source.type(), target.type())
                && source.facets().equals(target.facets())
                && (!binds()
                        || (source.id() == target.id()
                                && source.label().row().equals(target.label().row())))
                && source.label().index().paths().equals(target.label().index().paths())
                && (!target.label().has(Capability.TOTAL) || Limbs.of(source.type()) == Limbs.of(target.type()));
    }

    /** Whether the new type reads every cell as the old one did, as after a longer limit on a varchar. */
    private static boolean isWidened(SqlType from, SqlType to) {
        boolean alike = from.is(to)
                || (Family.of(from) == Family.TEXT && BuiltinTypes.isBuiltin(from) && BuiltinTypes.isBuiltin(to));
        return from.equals(to)
                || (alike && BuiltinTypes.alwaysFits(from, to) && (to.modifier() >= 0 || Family.of(to) == Family.TEXT));
    }
}
