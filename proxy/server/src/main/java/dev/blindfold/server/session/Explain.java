package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.RewrittenErrors;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.command.Option;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** EXPLAIN: the database's plan for what it is sent, and above it, what the proxy does and why. */
final class Explain {
    private static final String COLUMN = "QUERY PLAN";
    private static final Map<String, SqlType> FORMAT_TYPES = Map.of("json", SqlType.of(114), "xml", SqlType.of(142));

    private final ClientState state;
    private final ParsedStatement statement;
    private final NamedStatements named;
    private final Map<String, String> options = new LinkedHashMap<>();

    Explain(ClientState state, ParsedStatement statement, NamedStatements named) {
        this.state = state;
        this.statement = statement;
        this.named = named;
        for (Option option : Option.of(statement)) {
            options.put(
                    option.name(),
                    switch (option.form()) {
                        case ABSENT -> "true";
                        case INTEGER -> Boolean.toString(!option.text().equals("0"));
                        case WORD, STAR, LIST -> option.text();
                    });
        }
    }

    Command command(List<SqlType> declared) {
        ParsedStatement inner = statement.query();
        RowCommands.Resolved resolved =
                RowCommands.resolve(state, statement, inner.is(StatementKind.CREATE_TABLE_AS) ? inner.query() : inner);
        SqlType type = FORMAT_TYPES.getOrDefault(format(), SqlType.TEXT);
        if (inner.is(StatementKind.EXECUTE)) {
            Prepared target = named.target(inner);
            if (target.command() instanceof Command.Relayed) {
                return resolved.plainOnly("EXPLAIN").with(state::settingsChanged, named.unchanged(target));
            }
            return new Command.Local(
                    () -> Command.Shape.oneColumn(List.of(), COLUMN, type),
                    (_, _, sink) -> {
                        NamedStatements.Invocation it = named.invoke(inner, target);
                        return run(it.source(), it.planned(), it.arguments(), sink);
                    },
                    named.unchanged(target));
        }
        if (!inner.isRowStatement()) {
            // It would define something, or open a cursor, behind the session's back.
            if (analyzes() || (inner.hasQuery() && inner.query().is(StatementKind.EXECUTE))) {
                throw SqlException.refusal(
                        "EXPLAIN ANALYZE of this kind of statement is not supported through the proxy",
                        "Explain its query alone.");
            }
            return resolved.plainOnly("EXPLAIN");
        }
        if (!resolved.isEncrypted()) {
            return resolved.relayed();
        }
        Planned planned = resolved.planning().plan(inner, declared);
        List<SqlType> parameters = Execution.describe(state, statement, planned).parameters();
        return new Command.Local(
                () -> Command.Shape.oneColumn(parameters, COLUMN, type),
                (arguments, _, sink) -> run(statement, planned, arguments, sink),
                resolved.current());
    }

    private String run(ParsedStatement source, Planned planned, List<Parameter> arguments, Consumer<Row> sink) {
        // It shows what would be finished even where finishing is off.
        Execution execution = new Execution(state, source, analyzes() ? planned : planned.allowingFinish(), arguments);
        Obstacle reason = planned.mainObstacle();
        if (reason != null) {
            if (!format().equals("text") || (analyzes() && !(planned.plan() instanceof Plan.Finished))) {
                throw reason.refusal("EXPLAIN of it has only the text format, and no ANALYZE for a write.");
            }
            sink.accept(Row.ofText((planned.plan() instanceof Plan.Finished
                            ? "Finished by the proxy: "
                            : "Computed by the proxy, then written back: ")
                    + reason.summary()));
            sink.accept(Row.ofText("  Hint: " + planned.explanation().hint(reason)));
            if (planned.plan() instanceof Plan.Finished && !planned.writes()) {
                planned.explanation().nodes(reason).forEach(line -> sink.accept(Row.ofText("  " + line)));
            }
        }
        explain(execution, planned.plan(), reason == null ? "" : "  ", sink);
        return "EXPLAIN";
    }

    private void explain(Execution execution, Plan plan, String indent, Consumer<Row> sink) {
        switch (plan) {
            case Plan.Locked it -> explain(execution, it.judge(), indent, sink);
            case Plan.Staged it -> explain(execution, it.pipeline().source().plan(), indent, sink);
            case Plan.Finished it -> {
                sink.accept(Row.ofText(indent + "Trusted side: " + it.text().sql()));
                if (it.fetch() != null) {
                    explain(execution, it.fetch(), indent, sink);
                }
            }
            case Plan.Direct it -> {
                if (!indent.isEmpty()) {
                    sink.accept(Row.ofText(indent + "Database:"));
                }
                String list = options.entrySet().stream()
                        .map(option -> Name.quote(option.getKey()) + " " + Name.quote(option.getValue()))
                        .collect(Collectors.joining(", "));
                Request request = new Request(
                        "EXPLAIN " + (list.isEmpty() ? "" : "(" + list + ") ")
                                + it.text().sql(),
                        execution.parameters(it),
                        Formats.TEXT);
                // In XML the placeholder's brackets would be markup.
                UnaryOperator<String> shorten =
                        format().equals("xml") ? UnaryOperator.identity() : RewrittenErrors::hideCiphertext;
                state.database()
                        .run(request, row -> sink.accept(Row.ofText(indent + indent + shorten.apply(row.text(0)))));
            }
        }
    }

    private String format() {
        return options.getOrDefault("format", "text");
    }

    private boolean analyzes() {
        return !Set.of("false", "off")
                .contains(options.getOrDefault("analyze", "false").toLowerCase(Locale.ROOT));
    }
}
