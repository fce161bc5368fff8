package dev.blindfold.server.copy;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.Inner;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.command.Copy;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs one COPY statement, from the first message that the client gets up to, but not including, CommandComplete. */
public final class CopyCommand {
    private final Context context;
    private final Backend backend;
    private final Wire client;

    public CopyCommand(Context context, Backend backend, Wire client) {
        this.context = context;
        this.backend = backend;
        this.client = client;
    }

    /**
     * Returns the command tag. After an error the client may still send CopyData, CopyDone and CopyFail, which the
     * caller must drop.
     */
    public String run(ParsedStatement statement) {
        // Earlier answers come first, and the catalog must see what earlier statements did.
        backend.await();
        Copy copy = Copy.of(statement);
        if (copy.table() != null) {
            lock(copy.table());
        }
        Planning planning = new Planning(context, statement);
        if (!planning.references(statement).usesEncryptedTable()) {
            return relay(context.catalog()
                    .introspection()
                    .rewrite(statement, context.catalog())
                    .sql());
        }
        refuseServerSide(copy);
        CopyOptions options = OptionReader.read(statement, major());
        if (copy.table() == null) {
            return export(statement.query(), options, List.of());
        }
        Relation relation = context.catalog().relation(copy.table()).orElseThrow();
        CopyTable table = CopyTable.of(relation, copy.columns(), context);
        if (copy.isFrom()) {
            table.requireLoadable(options, context);
            Expr where = Copy.condition(statement);
            boolean piped = where != null || table.needsPipeline(options, context);
            if (piped && relation.kind() == 'v' && !relation.fires(Trigger.Event.INSERT)) {
                throw SqlException.refusal(
                        "this COPY cannot load view " + relation.name().name() + ", which has encrypted columns",
                        "Copy to the table.");
            }
            return new CopyIn(
                            context,
                            client,
                            table,
                            options,
                            skipped -> piped
                                    ? new PipedRows(context, statement, table, options, where, skipped)
                                    : new StreamedRows(context, backend, statement, table, options, skipped))
                    .run(major());
        }
        ParsedStatement query = ParsedStatement.parse(table.query(major()));
        try {
            return export(query, options, table.omittedNames());
        } catch (SqlException e) {
            throw e.with(SqlException.POSITION, null);
        }
    }

    /** For a COPY of a query that has been planned in another way. */
    public String export(ParsedStatement statement, Inner query) {
        backend.await();
        refuseServerSide(Copy.of(statement));
        CopyOptions options = OptionReader.read(statement, major());
        List<String> columns = Lists.map(query.description().fields(), Description.Field::name);
        CopyOut out =
                new CopyOut(client.out(), options, FileEncoding.of(options, context.database()), columns, List.of());
        query.run(List.of(), options.isBinary() ? Formats.BINARY : Formats.TEXT, row -> out.row(row.values()));
        return out.end();
    }

    /** Parsing takes the table's lock, so that no label can commit between the look-up that follows and the data. */
    private void lock(Name name) {
        if (context.catalog()
                .relation(name)
                .filter(relation -> "rp".indexOf(relation.kind()) >= 0)
                .isPresent()) {
            context.database().describe("SELECT FROM ONLY " + name.sql(), List.of());
        }
    }

    private String export(ParsedStatement source, CopyOptions options, List<String> otherColumns) {
        Planned planned = new Planning(context, source).plan(source, List.of());
        if (!planned.parameters().isEmpty()) {
            throw new SqlException(SqlState.UNDEFINED_PARAMETER, "there is no parameter $1");
        }
        if (!planned.returnsRows()) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "COPY query must have a RETURNING clause");
        }
        Execution execution = new Execution(context, source, planned, List.of());
        List<String> columns = Execution.describe(context, source, planned).fields().stream()
                .map(Description.Field::name)
                .toList();
        CopyOut out =
                new CopyOut(client.out(), options, FileEncoding.of(options, context.database()), columns, otherColumns);
        execution.run(planned.plan(), options.isBinary() ? Formats.BINARY : Formats.TEXT, row -> out.row(row.values()));
        return out.end();
    }

    private static void refuseServerSide(Copy copy) {
        if (copy.onServer()) {
            throw SqlException.refusal(
                    "COPY of encrypted columns cannot use a file or a program on the database's machine",
                    "Use STDIN or STDOUT, as psql's \\copy does.");
        }
    }

    private String relay(String sql) {
        CopyStream stream = CopyStream.start(backend, sql, client.out()::relay);
        if (!stream.isOpen()) {
            return stream.finish();
        }
        client.out().flush();
        stream.listen();
        ClientData data = new ClientData(client.in());
        try {
            while (stream.isOpen()) {
                byte[] bytes = data.nextMessage();
                if (bytes == null) {
                    break;
                }
                stream.send(bytes);
            }
        } catch (RuntimeException e) {
            throw stream.fail(e, UnaryOperator.identity());
        }
        return stream.finish();
    }

    private int major() {
        Matcher digits = Pattern.compile("\\d{1,3}").matcher(backend.settings().getOrDefault("server_version", ""));
        return digits.lookingAt() ? Integer.parseInt(digits.group()) : 0;
    }
}
