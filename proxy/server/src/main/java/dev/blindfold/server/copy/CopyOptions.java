package dev.blindfold.server.copy;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The options of a COPY, checked as PostgreSQL checks them. The database never sees them, because the proxy reads or
 * writes the client's format itself.
 *
 * @param encoding as the client wrote it
 * @param defaultText the field that stands for its column's default
 */
record CopyOptions(
        Format format,
        byte delimiter,
        String nullText,
        Header header,
        byte quote,
        byte escape,
        boolean freeze,
        @Nullable String encoding,
        Columns forceQuote,
        Columns forceNotNull,
        Columns forceNull,
        @Nullable String defaultText,
        Tolerance tolerance) {
    enum Format {
        TEXT,
        CSV,
        BINARY
    }

    enum Header {
        NONE,
        PRESENT,
        MATCH
    }

    enum Verbosity {
        SILENT,
        DEFAULT,
        VERBOSE
    }

    /** How many rows with a bad field may be left out, and what is said of them. */
    record Tolerance(long mostSkipped, Verbosity verbosity) {
        static final Tolerance NONE = new Tolerance(0, Verbosity.DEFAULT);

        boolean skipsRows() {
            return mostSkipped > 0;
        }
    }

    /** The columns that an option names, or all of them. */
    record Columns(String option, boolean all, List<String> names) {
        /** A flag for each copied column. The others are those that the table has and this COPY leaves out. */
        boolean[] among(List<String> copied, List<String> others) {
            boolean[] flags = new boolean[copied.size()];
            Arrays.fill(flags, all);
            for (String name : names) {
                int at = copied.indexOf(name);
                if (at < 0) {
                    throw others.contains(name)
                            ? new SqlException(
                                    SqlState.INVALID_COLUMN_REFERENCE,
                                    option + " column \"" + name + "\" not referenced by COPY")
                            : new SqlException(SqlState.UNDEFINED_COLUMN, "column \"" + name + "\" does not exist");
                }
                if (flags[at]) {
                    throw CopyTable.repeated(name);
                }
                flags[at] = true;
            }
            return flags;
        }
    }

    boolean isCsv() {
        return format == Format.CSV;
    }

    boolean isBinary() {
        return format == Format.BINARY;
    }
}
