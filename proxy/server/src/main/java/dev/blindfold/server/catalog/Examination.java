package dev.blindfold.server.catalog;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The catalog's tables and the database compared with each other and with the anchor, trusting none of them.
 *
 * @param contents the tables' keys and entries, placed where the database has their domains
 * @param nextVersion later than every version that the tables or the anchor know
 */
record Examination(
        CatalogStore.Stored stored,
        Contents contents,
        long version,
        long nextVersion,
        int lastId,
        List<String> findings) {
    static Examination of(SqlChannel database, CatalogStore store, KeyRing keys, Anchor anchor) {
        Optional<Anchor.Seen> anchored = anchor.read();
        boolean exists = Migrations.exists(database, "content");
        CatalogStore.Stored stored = exists ? CatalogStore.fetch(database) : CatalogStore.Stored.NOTHING;
        List<String> findings = new ArrayList<>();
        try {
            if (anchored.isPresent() || !stored.equals(CatalogStore.Stored.NOTHING)) {
                Snapshot found = store.authenticate(stored);
                anchored.ifPresent(seen -> anchor.requireSuccessor(seen, found));
            }
        } catch (SqlException e) {
            findings.add(Tampering.isDamage(e) ? e.text() + "; " + Tampering.RESTORE : e.text());
        }
        Contents contents = parse(stored);
        Set<String> known = new TreeSet<>(contents.columnNames());
        // A sound catalog that is later than the anchor has the last word.
        if (!findings.isEmpty()) {
            anchored.ifPresent(seen -> known.addAll(seen.columns()));
        }
        Survey survey = exists ? Survey.take(database, List.of()) : new Survey(Stamp.NONE, Set.of(), Map.of());
        Contents recorded = contents.copy();
        findings.addAll(adopt(survey, contents, known));
        contents.followPlacements(recorded);
        findings.addAll(unreadable(contents, keys));
        if (Migrations.exists(database, "vacancies")) {
            findings.addAll(endVacancies(database, survey, contents));
            findings.addAll(Misfits.among(database, contents, survey.tables().values()));
        }
        if (Migrations.isCurrent(database)) {
            findings.addAll(Vouchers.findings(database, contents));
        }
        LostCompanions.find(database, survey, contents).forEach(lost -> findings.add(lost.finding()));

        StoredRow state = stored.state();
        long version = state == null ? 0 : Long.parseLong(state.text(0));
        int lastId = Stream.of(contents.keys().keySet(), contents.columns().keySet(), survey.used())
                .flatMap(Set::stream)
                .reduce(state == null ? 0 : state.integer(1), Math::max);
        long latest =
                Math.max(version, anchored.map(seen -> seen.stamp().version()).orElse(0L));
        return new Examination(stored, contents, version, latest + 1, lastId, findings);
    }

    static Contents parse(CatalogStore.Stored stored) {
        try {
            return StoredRows.parse(stored.rows());
        } catch (IllegalArgumentException | IndexOutOfBoundsException | SqlException e) {
            throw new SetupException("a row of the catalog is malformed: " + Tampering.RESTORE, e);
        }
    }

    /** Changes the contents to say what the survey says, and lists the differences. */
    private static List<String> adopt(Survey survey, Contents contents, Set<String> known) {
        Set<String> findings = new TreeSet<>();
        Set<Disputes.Site> disputed =
                Disputes.between(survey, contents, (_, _) -> false).placements();
        contents.placements().clear();
        contents.placements().putAll(survey.placements());
        List<String> present = contents.columnNames();
        known.stream()
                .filter(column -> !present.contains(column))
                .forEach(column -> findings.add("column " + column + " was encrypted, and is now plain or gone"));
        disputed.stream()
                .map(site -> site.relation() + "." + site.column())
                .filter(present::contains)
                .forEach(column ->
                        findings.add("column " + column + " holds cells that the catalog does not place there"));
        Set<Name> views = survey.views().keySet();
        contents.expandedViews()
                .filter(view -> !views.contains(view))
                .forEach(view -> findings.add("view " + view + " is gone"));
        contents.views().keySet().retainAll(views);
        List<Name> namesakes =
                survey.namesakes(contents).stream().map(Survey.Found::name).toList();
        namesakes.stream()
                .filter(name -> !contents.namesakes().contains(name))
                .forEach(name -> findings.add("plain relation " + name + " has the name of an encrypted one"));
        contents.namesakes().clear();
        contents.namesakes().addAll(namesakes);
        return List.copyOf(findings);
    }

    private static List<String> endVacancies(SqlChannel database, Survey survey, Contents contents) {
        List<String> findings = new ArrayList<>();
        survey.tables().forEach((table, oid) -> {
            for (String column : List.copyOf(
                    contents.vacancies().getOrDefault(table, Map.of()).keySet())) {
                if (Described.read(database, oid)
                        .filter(found -> found.has(column))
                        .isPresent()) {
                    findings.add("column " + table + "." + column
                            + " was dropped or renamed while encrypted, and is back plain");
                    contents.endVacancy(table, column);
                }
            }
        });
        return findings;
    }

    private static List<String> unreadable(Contents contents, KeyRing keys) {
        List<String> findings = new ArrayList<>();
        contents.placements()
                .forEach((relation, placed) -> placed.forEach((column, id) -> {
                    EncryptedColumn entry = contents.columns().get(id);
                    if (entry == null
                            || !opens(
                                    keys,
                                    requireNonNull(
                                            contents.keys().get(entry.key().id())))) {
                        findings.add("column " + relation + "." + column + " has lost its key or its entry; "
                                + Tampering.RESTORE);
                    }
                }));
        return findings;
    }

    private static boolean opens(KeyRing keys, WrappedKey key) {
        try {
            keys.material(key);
            return true;
        } catch (SqlException | IllegalArgumentException _) {
            return false;
        }
    }
}
