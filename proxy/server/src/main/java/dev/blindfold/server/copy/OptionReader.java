package dev.blindfold.server.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.server.copy.CopyOptions.Columns;
import dev.blindfold.server.copy.CopyOptions.Format;
import dev.blindfold.server.copy.CopyOptions.Header;
import dev.blindfold.server.copy.CopyOptions.Tolerance;
import dev.blindfold.server.copy.CopyOptions.Verbosity;
import dev.blindfold.sql.command.Copy;
import dev.blindfold.sql.command.Option;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Reads a COPY's options, with PostgreSQL's errors in PostgreSQL's order. */
final class OptionReader {
    private static final Set<String> KNOWN = Set.of(
            "format",
            "freeze",
            "delimiter",
            "null",
            "header",
            "quote",
            "escape",
            "force_quote",
            "force_not_null",
            "force_null",
            "encoding");

    /** The other options, and the version that brought each. */
    private static final Map<String, Integer> LATER =
            Map.of("default", 16, "on_error", 17, "log_verbosity", 17, "reject_limit", 18);

    /** From this version on, FORCE_NULL takes a star, and most bad combinations give 22023 and not 0A000. */
    private static final int REVISED = 17;

    private static final int SILENT_FROM = 18;

    private final Map<String, Option> given = new HashMap<>();
    private final boolean from;
    private final int major;

    private OptionReader(ParsedStatement statement, int major) {
        this.from = Copy.of(statement).isFrom();
        this.major = major;
        for (Option option : Option.of(statement)) {
            String name = option.name();
            String position = Integer.toString(statement.position(option.location()));
            if (name.equals("convert_selectively")) {
                throw SqlException.refusal(
                        "COPY option \"" + name + "\" cannot be used with encrypted columns", "Leave the option out.");
            }
            if (!KNOWN.contains(name) && major < LATER.getOrDefault(name, Integer.MAX_VALUE)) {
                throw syntax("option \"" + name + "\" not recognized").with(SqlException.POSITION, position);
            }
            if (given.put(name, option) != null) {
                throw syntax("conflicting or redundant options").with(SqlException.POSITION, position);
            }
        }
    }

    static CopyOptions read(ParsedStatement statement, int major) {
        return new OptionReader(statement, major).options();
    }

    private CopyOptions options() {
        Format format = format();
        boolean csv = format == Format.CSV;
        Header header = header();
        Tolerance tolerance = tolerance(format);
        for (String name : List.of("delimiter", "null", "default")) {
            if (format == Format.BINARY && given.containsKey(name)) {
                throw syntax("cannot specify " + name.toUpperCase(Locale.ROOT) + " in BINARY mode");
            }
        }
        String nullText = text("null", csv ? "" : "\\N");
        byte delimiter = character("delimiter", csv ? "," : "\t");
        require(delimiter != '\r' && delimiter != '\n', "COPY delimiter cannot be newline or carriage return");
        require(
                !nullText.contains("\r") && !nullText.contains("\n"),
                "COPY null representation cannot use newline or carriage return");
        String defaultText = given.containsKey("default") ? text("default", "") : null;
        require(
                defaultText == null || (!defaultText.contains("\r") && !defaultText.contains("\n")),
                "COPY default representation cannot use newline or carriage return");
        // After a backslash, these would mean something else.
        require(
                csv || "\\.abcdefghijklmnopqrstuvwxyz0123456789".indexOf(delimiter) < 0,
                "COPY delimiter cannot be \"" + (char) delimiter + "\"");
        supported(format != Format.BINARY || header == Header.NONE, "cannot specify HEADER in BINARY mode");
        requireCsv("quote", csv);
        byte quote = character("quote", "\"");
        require(!csv || delimiter != quote, "COPY delimiter and quote must be different");
        requireCsv("escape", csv);
        byte escape = character("escape", Character.toString(quote));
        Columns forceQuote = columns("force_quote", csv, false);
        Columns forceNotNull = columns("force_not_null", csv, true);
        Columns forceNull = columns("force_null", csv, true);
        combination(nullText.indexOf(delimiter) < 0, "COPY delimiter must not appear in the NULL specification");
        combination(
                !csv || nullText.indexOf(quote) < 0, "CSV quote character must not appear in the NULL specification");
        boolean freeze = given.containsKey("freeze") && flag("freeze", "");
        require(from || !freeze || major < REVISED, "COPY FREEZE cannot be used with COPY TO");
        if (defaultText != null) {
            supported(from, "COPY DEFAULT cannot be used with COPY TO");
            supported(
                    defaultText.indexOf(delimiter) < 0,
                    "COPY delimiter character must not appear in the DEFAULT specification");
            supported(
                    !csv || defaultText.indexOf(quote) < 0,
                    "CSV quote character must not appear in the DEFAULT specification");
            supported(!defaultText.equals(nullText), "NULL specification and DEFAULT specification cannot be the same");
        }
        String encoding = given.containsKey("encoding") ? text("encoding", "") : null;
        return new CopyOptions(
                format,
                delimiter,
                nullText,
                header,
                quote,
                escape,
                freeze,
                encoding,
                forceQuote,
                forceNotNull,
                forceNull,
                defaultText,
                tolerance);
    }

    private Tolerance tolerance(Format format) {
        require(from || !given.containsKey("on_error"), "COPY ON_ERROR cannot be used with COPY TO");
        boolean ignores = choice("on_error", List.of("stop", "ignore")).equals("ignore");
        String verbosity = choice(
                "log_verbosity",
                major >= SILENT_FROM ? List.of("default", "verbose", "silent") : List.of("default", "verbose"));
        long mostSkipped = given.containsKey("reject_limit") ? rejectLimit() : ignores ? Long.MAX_VALUE : 0;
        if (ignores && format == Format.BINARY) {
            throw syntax("only ON_ERROR STOP is allowed in BINARY mode");
        }
        require(ignores || mostSkipped == 0, "COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE");
        return new Tolerance(mostSkipped, Verbosity.valueOf(verbosity.toUpperCase(Locale.ROOT)));
    }

    /** The first of the words is the default. */
    private String choice(String name, List<String> words) {
        String word = text(name, words.getFirst());
        require(
                words.contains(word.toLowerCase(Locale.ROOT)),
                "COPY " + name.toUpperCase(Locale.ROOT) + " \"" + word + "\" not recognized");
        return word.toLowerCase(Locale.ROOT);
    }

    private long rejectLimit() {
        String text = text("reject_limit", "");
        if (!text.strip().matches("[-+]?\\d{1,18}")) {
            throw new SqlException(
                    SqlState.INVALID_TEXT_REPRESENTATION, "invalid input syntax for type bigint: \"" + text + "\"");
        }
        long limit = Long.parseLong(text.strip());
        require(limit > 0, "REJECT_LIMIT (" + limit + ") must be greater than zero");
        return limit;
    }

    private Format format() {
        String name = text("format", "text");
        require(Set.of("text", "csv", "binary").contains(name), "COPY format \"" + name + "\" not recognized");
        return Format.valueOf(name.toUpperCase(Locale.ROOT));
    }

    private Header header() {
        Option option = given.get("header");
        if (option == null) {
            return Header.NONE;
        }
        if (option.form() != Option.Form.ABSENT && text("header", "").equalsIgnoreCase("match")) {
            supported(from, "cannot use \"match\" with HEADER in COPY TO");
            return Header.MATCH;
        }
        return flag("header", " or \"match\"") ? Header.PRESENT : Header.NONE;
    }

    private boolean flag(String name, String alternative) {
        Option.Form form = requireNonNull(given.get(name)).form();
        if (form == Option.Form.ABSENT) {
            return true;
        }
        int at = (form == Option.Form.INTEGER ? List.of("0", "1") : List.of("false", "true", "off", "on"))
                .indexOf(text(name, "").toLowerCase(Locale.ROOT));
        if (at < 0) {
            throw syntax(name + " requires a Boolean value" + alternative);
        }
        return at % 2 == 1;
    }

    private String text(String name, String otherwise) {
        Option option = given.get(name);
        if (option == null) {
            return otherwise;
        }
        if (option.form() == Option.Form.ABSENT) {
            throw syntax(name + " requires a parameter");
        }
        return option.text();
    }

    private byte character(String name, String otherwise) {
        byte[] bytes = text(name, otherwise).getBytes(UTF_8);
        supported(bytes.length == 1, "COPY " + name + " must be a single one-byte character");
        return bytes[0];
    }

    private Columns columns(String name, boolean csv, boolean forInput) {
        String label = name.toUpperCase(Locale.ROOT);
        Option option = given.get(name);
        if (option == null) {
            return new Columns(label, false, List.of());
        }
        boolean all = option.form() == Option.Form.STAR && (!forInput || major >= REVISED);
        require(
                all || option.form() == Option.Form.LIST,
                "argument to option \"" + name + "\" must be a list of column names");
        requireCsv(name, csv);
        if (forInput) {
            combination(from, "COPY " + name.replace('_', ' ') + " only available using COPY FROM");
        } else {
            supported(!from, "COPY force quote only available using COPY TO");
        }
        return new Columns(label, all, all ? List.of() : option.words());
    }

    private void requireCsv(String name, boolean csv) {
        supported(csv || !given.containsKey(name), "COPY " + name.replace('_', ' ') + " available only in CSV mode");
    }

    private void combination(boolean holds, String message) {
        supported(holds || major >= REVISED, message);
        require(holds, message);
    }

    private static void require(boolean holds, String message) {
        if (!holds) {
            throw new SqlException(SqlState.INVALID_PARAMETER_VALUE, message);
        }
    }

    private static void supported(boolean holds, String message) {
        if (!holds) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, message);
        }
    }

    private static SqlException syntax(String message) {
        return new SqlException(SqlState.SYNTAX_ERROR, message);
    }
}
