package dev.blindfold.server.execute;

import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.policy.DottedName;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A unique index on {@code lower(c)} is really on a hidden column. This makes an error name the key as the client wrote it. */
public final class CompanionNames {
    private static final Pattern FOLDED =
            Pattern.compile('"' + Pattern.quote(Facet.HIDDEN_PREFIX) + "(\\d{1,9})\\$(lower|upper)\"");

    private CompanionNames() {}

    /** Does not use the connection, whose transaction has failed. */
    public static SqlException restore(SqlException error, SessionCatalog catalog) {
        String detail = error.fields().get(SqlException.DETAIL);
        return detail == null || !FOLDED.matcher(detail).find()
                ? error
                : error.with(
                        SqlException.DETAIL,
                        FOLDED.matcher(detail).replaceAll(found -> Matcher.quoteReplacement(key(found, catalog))));
    }

    private static String key(MatchResult found, SessionCatalog catalog) {
        return catalog.lastKnown(Integer.parseInt(found.group(1)))
                .map(column -> "%s(%s%s)"
                        .formatted(
                                found.group(2),
                                DottedName.print(column.name()),
                                column.type().is(SqlType.TEXT) ? "" : "::text"))
                .orElse(found.group());
    }
}
