package dev.blindfold.server.lookup;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.Described;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.Stamp;
import dev.blindfold.server.catalog.WrappedKey;
import dev.blindfold.server.lease.Claims;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The committed catalog with more entries, which exist only in memory. It takes no lock and cannot be written. */
final class SupposedView extends CatalogView {
    private final Snapshot committed;
    private final Claims unlisted = new Claims(0, false, () -> {});
    private final Map<Name, Optional<Described>> byName = new HashMap<>();
    private final Map<Integer, Optional<Described>> byOid = new HashMap<>();
    private final Map<KeyRef, WrappedKey> keys = new HashMap<>();
    private Snapshot supposed;

    SupposedView(Shared shared, Backend backend) {
        super(shared, backend);
        committed = shared.leases().last().snapshot();
        supposed = committed;
    }

    Snapshot committed() {
        return committed;
    }

    void suppose(Contents contents) {
        supposed = new Snapshot(committed.stamp(), committed.lastId(), committed.rows(), contents);
        super.forgetNames();
    }

    @Override
    boolean isSupposed() {
        return true;
    }

    @Override
    Optional<Described> describe(Name name) {
        return byName.computeIfAbsent(name, super::describe).map(this::withEntries);
    }

    @Override
    Optional<Described> describe(int oid) {
        return byOid.computeIfAbsent(oid, super::describe).map(this::withEntries);
    }

    @Override
    void forgetNames() {
        byName.clear();
        super.forgetNames();
    }

    @Override
    void schemaChanged() {}

    @Override
    Claims claims() {
        return unlisted;
    }

    @Override
    Snapshot snapshot() {
        return supposed;
    }

    @Override
    Snapshot inForce(Stamp seen) {
        return supposed;
    }

    @Override
    Snapshot exactly(Stamp seen) {
        return supposed;
    }

    @Override
    Snapshot lock() {
        return supposed;
    }

    @Override
    void announce(Collection<String> names) {}

    @Override
    Snapshot write(Snapshot old, Contents contents) {
        throw new IllegalStateException("a supposed catalog cannot be written");
    }

    /** Few columns ever need one, and some keys take long to make. */
    @Override
    WrappedKey key(EncryptedColumn column) {
        return shared().keys()
                .extend(
                        keys.computeIfAbsent(
                                column.key(), key -> shared().keys().generate(key, null, column.label())),
                        column.label());
    }

    /** The table as the database would describe it once it had its labels. */
    private Described withEntries(Described table) {
        Contents contents = supposed.contents();
        Map<String, Integer> placed = contents.placements().getOrDefault(table.name(), Map.of());
        List<Described.Attribute> attributes = new ArrayList<>();
        List<Described.Attribute> companions = new ArrayList<>();
        for (Described.Attribute it : table.attributes()) {
            Integer id = placed.get(it.name());
            attributes.add(new Described.Attribute(it.name(), it.number(), it.type(), it.domain(), it.collation(), id));
            if (id != null && !id.equals(it.entry())) {
                EncryptedColumn entry = requireNonNull(contents.columns().get(id));
                entry.facets().stream()
                        .filter(facet -> facet != Facet.CELL)
                        .forEach(facet -> companions.add(
                                new Described.Attribute(entry.companion(facet), 0, SqlType.BYTEA, 0, null, null)));
            }
        }
        return new Described(
                table.stamp(),
                false,
                false,
                table.oid(),
                table.name(),
                table.kind(),
                table.involved(),
                Lists.concat(attributes, companions));
    }
}
