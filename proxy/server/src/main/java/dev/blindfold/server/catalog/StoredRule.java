package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.ddl.ViewRule;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A rule as its author declared it, by the database's word.
 *
 * @param text its CREATE RULE
 * @param fires whether it is enabled for this session
 * @param moved whether the database has only a placeholder
 */
public record StoredRule(Name relation, String name, Trigger.Event event, String text, boolean fires, boolean moved) {
    public static List<StoredRule> on(SqlChannel database, int relation) {
        return read(database, Integer.toUnsignedString(relation));
    }

    public static List<StoredRule> all(SqlChannel database) {
        return read(database, null);
    }

    private static List<StoredRule> read(SqlChannel database, @Nullable String relation) {
        return Lists.map(
                database.query("SELECT * FROM blindfold.stored_rules($1)", relation),
                row -> new StoredRule(
                        new Name(row.text(0), row.text(1)),
                        row.text(2),
                        Trigger.Event.valueOf(row.text(3)),
                        row.text(4),
                        row.flag(5),
                        row.flag(6)));
    }

    /** Refuses a placeholder that the catalog does not vouch for. */
    public ViewRule vouched(Vouchers vouchers) {
        return Optional.of(text)
                .filter(_ -> vouchers.cover(this))
                .flatMap(it -> ViewRule.of(ParsedStatement.parse(it)))
                .orElseThrow(() -> SqlException.refusal(
                        Vouchers.alteration(this),
                        "Make it through the proxy, or review it and run `blindfold catalog accept`."));
    }

    @Override
    public String toString() {
        return "rule " + name + " on " + relation;
    }
}
