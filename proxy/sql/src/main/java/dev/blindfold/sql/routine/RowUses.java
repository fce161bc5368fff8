package dev.blindfold.sql.routine;

import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** What a trigger's function that stays in the database does with its row. */
public record RowUses(Footprint function) {
    private static final Set<String> ROWS = Set.of("new", "old");

    public boolean alwaysReturnsNew() {
        return function.isRead() && results().allMatch("new"::equals);
    }

    /** For a BEFORE trigger. One that also serves DELETE is taken to return OLD only there. */
    public boolean mayDropRow(boolean servesDelete) {
        return results()
                .anyMatch(it -> !it.equals("new") && !it.startsWith("coalesce") && !(servesDelete && it.equals("old")));
    }

    /** Whether it sets one of these fields of NEW, or all of NEW. */
    public boolean sets(Set<String> fields) {
        return function.assigned().stream()
                .anyMatch(it ->
                        ROWS.contains(it.variable().name()) && (it.field() == null || fields.contains(it.field())));
    }

    private Stream<String> results() {
        return function.pieces().stream()
                .filter(Footprint.Piece::isResult)
                .map(it -> it.statement()
                        .sql()
                        .toLowerCase(Locale.ROOT)
                        .replaceFirst("^select", "")
                        .strip());
    }
}
