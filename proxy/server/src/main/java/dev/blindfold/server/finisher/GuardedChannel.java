package dev.blindfold.server.finisher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.message.Piecewise;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** Looks at a statement's literals and parameters before a private database of another version reads them. */
final class GuardedChannel implements SqlChannel {
    private final SqlChannel channel;
    private final Differences differences;
    private final Function<Function<SqlChannel, Description>, Description> aside;

    /** @param aside does work on another connection, where its failure costs nothing */
    GuardedChannel(
            SqlChannel channel,
            Differences differences,
            Function<Function<SqlChannel, Description>, Description> aside) {
        this.channel = channel;
        this.differences = differences;
        this.aside = aside;
    }

    @Override
    public Description describe(String sql, List<SqlType> parameterTypes) {
        checkLiterals(sql, parameterTypes);
        return channel.describe(sql, parameterTypes);
    }

    @Override
    public String run(Request request, Consumer<Row> sink) {
        check(request);
        return channel.run(request, sink);
    }

    @Override
    public Cursor open(Request request) {
        check(request);
        return channel.open(request);
    }

    void check(Exchange exchange) {
        check(exchange.withoutArrays());
        int index = exchange.request().parameters().size();
        for (Piecewise array : exchange.arrays()) {
            SqlType type = exchange.types().get(index++);
            array.pieces().accept(piece -> differences.check(new Parameter(type, true, piece), channel));
        }
    }

    private void check(Request request) {
        checkLiterals(request.sql(), request.types());
        List<SqlType> types = request.parameters().stream().anyMatch(this::isUntypedSuspect)
                ? channel.describe(request.sql(), request.types()).parameters()
                : request.types();
        for (int i = 0; i < request.parameters().size(); i++) {
            Parameter value = request.parameters().get(i);
            differences.check(new Parameter(types.get(i), value.binary(), value.bytes()), channel);
        }
    }

    private boolean isUntypedSuspect(Parameter value) {
        byte[] bytes = value.bytes();
        return value.type().is(SqlType.UNSPECIFIED)
                && bytes != null
                && (value.binary() || differences.isSuspect(new String(bytes, UTF_8)));
    }

    private void checkLiterals(String sql, List<SqlType> declared) {
        byte[] source = sql.getBytes(UTF_8);
        List<SqlType> types = new ArrayList<>(declared);
        List<Token> suspects = new ArrayList<>();
        Lexer lexer = new Lexer(source, 0);
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            if (token.kind() == Token.Kind.STRING && differences.isSuspect(valueOf(token, source))) {
                suspects.add(token);
            }
            while (token.kind() == Token.Kind.PARAMETER
                    && types.size() < Integer.parseInt(token.text(source).substring(1))) {
                types.add(SqlType.UNSPECIFIED);
            }
        }
        checkTyped(source, types, suspects);
    }

    /** Parameters in the places of the literals show their types. One that has none, as in concat('a'), stays text. */
    private void checkTyped(byte[] source, List<SqlType> declared, List<Token> literals) {
        if (literals.isEmpty()) {
            return;
        }
        StringBuilder sql = new StringBuilder();
        int copied = 0;
        for (int i = 0; i < literals.size(); i++) {
            sql.append(new String(source, copied, literals.get(i).start() - copied, UTF_8))
                    .append(" $" + (declared.size() + i + 1) + " ");
            copied = literals.get(i).end();
        }
        sql.append(new String(source, copied, source.length - copied, UTF_8));
        List<SqlType> open = Lists.concat(declared, Lists.map(literals, _ -> SqlType.UNSPECIFIED));
        List<SqlType> found;
        try {
            found = aside.apply(other -> other.describe(sql.toString(), open)).parameters();
        } catch (SqlException _) {
            if (literals.size() > 1) {
                checkTyped(source, declared, literals.subList(0, literals.size() / 2));
                checkTyped(source, declared, literals.subList(literals.size() / 2, literals.size()));
            }
            return;
        }
        for (int i = 0; i < literals.size(); i++) {
            byte[] text = valueOf(literals.get(i), source).getBytes(UTF_8);
            differences.check(new Parameter(found.get(declared.size() + i), false, text), channel);
        }
    }

    /** Escapes stay as they are, since no suspect spelling has any. */
    private static String valueOf(Token string, byte[] source) {
        String text = string.text(source);
        return text.substring(text.indexOf('\'') + 1, text.length() - 1);
    }
}
