package dev.blindfold.server.verify;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.cell.Binding;
import dev.blindfold.server.finisher.FinishingDatabase;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.splice.Splices;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Settings;
import dev.blindfold.values.Values;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks every encrypted column with the data keys. */
public final class KeyedAudit implements AutoCloseable {
    private final CatalogService service;
    private final Backend backend;
    private final SessionCatalog catalog;
    private final FinishingDatabase finishing;

    public KeyedAudit(Connector connector, CatalogService service) {
        this.service = service;
        service.check();
        backend = connector.connect(Scan.SETTINGS);
        catalog = service.forSession(backend);
        finishing = new FinishingDatabase(service.databaseBuild());
    }

    /** A deep run checks tokens, sums and products too, which can take a millisecond a row. */
    public void run(boolean deep, Report report) {
        Values values = finishing
                .newFinisher(catalog.definitionSource())
                .values(transact(
                        database -> Settings.of(database.query(Settings.QUERY).getFirst()::text)));
        // A label may give a column a later entry at any moment, so this goes on until it finds no more.
        Set<Site> checked = new HashSet<>();
        for (EncryptedColumn next = entryAfter(0); next != null; next = entryAfter(next.id())) {
            EncryptedColumn column = next;
            for (Site site : transact(database -> Site.ofEntry(database, column.id()))) {
                Scan.attempt(backend, site.toString(), report, database -> {
                    if (site.holds(database, column.id()) && checked.add(site)) {
                        scan(database, site, column, deep, values, report);
                    }
                });
                catalog.transactionEnded();
            }
        }
    }

    private @Nullable EncryptedColumn entryAfter(int id) {
        service.refresh();
        return transact(_ -> catalog.encryptedColumns()).stream()
                .filter(column -> column.id() > id)
                .min(Comparator.comparingInt(EncryptedColumn::id))
                .orElse(null);
    }

    /** The public halves of the signing keys, and where their cells are now. */
    public PublicKeys publicKeys() {
        return transact(database -> {
            Map<String, PublicKeys.Entry> entries = new TreeMap<>();
            for (EncryptedColumn column : catalog.encryptedColumns()) {
                catalog.material(column)
                        .verifier()
                        .ifPresent(verifier -> Site.ofEntry(database, column.id())
                                .forEach(site -> entries.put(site.sql(), new PublicKeys.Entry(column.id(), verifier))));
            }
            return new PublicKeys(entries);
        });
    }

    private void scan(
            SqlChannel database, Site site, EncryptedColumn column, boolean deep, Values values, Report report) {
        // Throws if the authenticated catalog does not expect the domain here.
        Optional<Relation> relation = catalog.relation(site.relation());
        // No value is ever sent, so a label need not wait for this session.
        catalog.valuesSent();
        if (column.key().format() == CellFormat.SPLICED) {
            Splices splices = Splices.of(database, catalog, column);
            Scan.Check readsWhole = (cell, _) -> CellCheck.authenticates(() -> {
                splices.read(cell);
                return true;
            });
            Scan.run(database, site, List.of(), readsWhole, report);
            return;
        }
        List<Facet> companions = column.valueFacets().stream()
                .filter(facet ->
                        site.isTable() && facet != Facet.CELL && (deep || facet == Facet.WRITTEN || facet.isCounted()))
                .toList();
        CellCheck check = new CellCheck(
                column,
                catalog.cells(column),
                companions,
                values,
                deep ? new IssuedTags(catalog.ledger(), column.key()) : null);
        if (!column.isBound()) {
            Scan.run(database, site, check.companionSql(), check, report);
            return;
        }
        Binding binding = new Binding(column, relation.orElseThrow().identityOf(column), catalog::cells);
        List<String> proof = Lists.concat(
                List.of(column.companion(Facet.BIND)), column.label().row());
        Scan.run(
                database,
                site,
                Lists.concat(check.companionSql(), Lists.map(proof, Name::quote)),
                new BoundCheck(check, binding, companions.indexOf(Facet.WRITTEN)),
                report);
    }

    private <T> T transact(Function<SqlChannel, T> work) {
        try {
            return backend.transact(work);
        } finally {
            catalog.transactionEnded();
        }
    }

    @Override
    public void close() {
        finishing.close();
        catalog.close();
        backend.close();
    }
}
