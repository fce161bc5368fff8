package dev.blindfold.sql.parse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.tree.Statement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * One statement of a parsed text. Locations in the tree count bytes of the whole text.
 *
 * @param source the whole text, in UTF-8
 */
public record ParsedStatement(Node node, byte[] source, int start, int end, Provenance provenance) {
    public static final ParsedStatement EMPTY = new ParsedStatement(new Node("", Map.of()), new byte[0], 0, 0);

    public ParsedStatement(Node node, byte[] source, int start, int end) {
        this(node, source, start, end, Provenance.CLIENT);
    }

    public ParsedStatement from(Provenance other) {
        return new ParsedStatement(node, source, start, end, other);
    }

    /** With other words in place of some bytes of its own text. What is secret in it stays so. */
    public ParsedStatement replacing(int from, int to, String words) {
        int growth = words.getBytes(UTF_8).length - (to - from);
        return parse(new String(source, start, from, UTF_8)
                        + words
                        + new String(source, start + to, end - start - to, UTF_8))
                .from(provenance.rewritten(offset -> List.of(offset - start + (offset - start < to ? 0 : growth))));
    }

    /** Parses any number of statements. Throws PostgreSQL's own error for bad syntax. */
    public static List<ParsedStatement> parseAll(String sql) {
        return parseAll(sql, Grammar.current());
    }

    public static List<ParsedStatement> parseAll(String sql, Grammar grammar) {
        if (sql.indexOf('\0') >= 0) {
            throw new SqlException(
                    SqlState.CHARACTER_NOT_IN_REPERTOIRE, "invalid byte sequence for encoding \"UTF8\": 0x00");
        }
        byte[] source = sql.getBytes(UTF_8);
        return PgQuery.parse(source, grammar, tree -> split(tree, source, grammar));
    }

    private static List<ParsedStatement> split(Node tree, byte[] source, Grammar grammar) {
        List<ParsedStatement> statements = new ArrayList<>();
        int end = 0;
        for (Node raw : tree.children("stmts")) {
            int first = raw.number("stmt_location");
            int length = raw.number("stmt_len");
            int start = afterSemicolons(source, end);
            end = length == 0 ? source.length : first + length;
            statements.add(new ParsedStatement(raw.child("stmt"), source, start, end));
            NewerSyntax.reject(statements.getLast(), grammar);
        }
        return statements;
    }

    /** Where the next statement starts. The comments before its first word are its own, and may be hints or tags. */
    private static int afterSemicolons(byte[] source, int from) {
        int start = from;
        Lexer lexer = new Lexer(source, from);
        for (Token token = lexer.next(); token != null && source[token.start()] == ';'; token = lexer.next()) {
            start = token.end();
        }
        return start;
    }

    /** Parses exactly one statement. */
    public static ParsedStatement parse(String sql) {
        List<ParsedStatement> statements = parseAll(sql);
        if (statements.size() != 1) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "expected one statement");
        }
        return statements.getFirst();
    }

    /** The statement inside a PREPARE. It follows the first AS, a reserved word that no name or type has. */
    public ParsedStatement prepared() {
        Lexer lexer = new Lexer(source, start);
        Token token;
        do {
            token = requireNonNull(lexer.next());
        } while (!token.text(source).equalsIgnoreCase("as"));
        return new ParsedStatement(node.child("query"), source, token.end(), end, provenance);
    }

    public StatementKind kind() {
        return StatementKind.of(node);
    }

    /** A name for its kind, for a message. */
    public String word() {
        return node.type().replace("Stmt", "").toUpperCase(Locale.ROOT);
    }

    /** Whether it is a SELECT with no FROM. */
    public boolean lacksFrom() {
        return is(StatementKind.SELECT) && !node().has("fromClause");
    }

    public boolean is(StatementKind kind) {
        return kind() == kind;
    }

    /** Whether it is an INSERT, UPDATE, DELETE or MERGE, or a SELECT without INTO. */
    public boolean isRowStatement() {
        return StatementBuilder.isRowStatement(node);
    }

    /** The typed tree of such a statement. */
    public Statement tree() {
        return StatementBuilder.statement(node);
    }

    /** The statement inside a DECLARE, EXPLAIN, COPY or CREATE TABLE AS. Its text is still that of the whole. */
    public ParsedStatement query() {
        return new ParsedStatement(node.child("query"), source, start, end, provenance);
    }

    public boolean hasQuery() {
        return node.has("query");
    }

    /** This statement's own text. */
    public String sql() {
        return new String(source, start, end - start, UTF_8);
    }

    /** The position that an error reports for a location: in characters, from 1. */
    public int position(int location) {
        String before = new String(source, 0, Math.clamp(location, 0, source.length), UTF_8);
        return before.codePointCount(0, before.length()) + 1;
    }

    @Override
    public String toString() {
        return node.type();
    }
}
