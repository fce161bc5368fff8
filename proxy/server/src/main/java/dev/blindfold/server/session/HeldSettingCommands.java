package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Inner;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.sql.bind.SettingCall;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Setting and reading the settings that the database has only sealed. */
final class HeldSettingCommands {
    private final ClientState state;
    private final SessionCatalog catalog;

    HeldSettingCommands(ClientState state) {
        this.state = state;
        catalog = state.catalog();
    }

    /** The text with other literals may mean another kind of command. */
    static boolean mayConcern(String sql, ClientState state) {
        String text = sql.toLowerCase(Locale.ROOT);
        return (text.contains(SettingCall.READ) || text.contains(SettingCall.SET))
                && !state.catalog().heldSettings().isEmpty();
    }

    /** SET of a user's setting. Whether that is held can change while the command is kept. */
    Command set(ParsedStatement statement, String name, boolean local, List<String> values) {
        boolean held = isHeld(name);
        BooleanSupplier current = () -> held == isHeld(name);
        if (!held || values.isEmpty()) {
            return new Command.Relayed(statement.sql(), state::settingsChanged, current);
        }
        if (values.size() > 1) {
            throw new SqlException(SqlState.INVALID_PARAMETER_VALUE, "SET " + name + " takes only one argument");
        }
        String sealed = catalog.settings().seal(name, values.getFirst());
        return new Command.Relayed(
                "SET %s %s = '%s'".formatted(local ? "LOCAL" : "", Name.quote(name), sealed),
                state::settingsChanged,
                current);
    }

    Command show(ParsedStatement statement, String name) {
        if (!isHeld(name)) {
            return new Command.Relayed(statement.sql(), () -> {}, () -> !isHeld(name));
        }
        return new Command.Local(
                () -> Command.Shape.oneColumn(List.of(), name, SqlType.TEXT),
                (_, _, sink) -> {
                    sink.accept(opened(state.database().query(statement.sql()).getFirst()));
                    return "SHOW";
                },
                () -> true);
    }

    /**
     * A SELECT of nothing but calls of set_config and current_setting, of which one may concern a held setting. The trusted
     * side computes their arguments.
     */
    Optional<Command> select(ParsedStatement statement, List<SqlType> declared, RowCommands rows) {
        if (!statement.lacksFrom() || !mayConcern(statement.sql(), state)) {
            return Optional.empty();
        }
        Query query = (Query) statement.tree();
        List<Target> targets = query.body() instanceof Query.Select it ? it.targets() : List.of();
        List<SettingCall> calls = targets.stream()
                .flatMap(target -> SettingCall.of(target.value()).stream())
                .toList();
        if (calls.size() < targets.size()
                || !query.equals(Query.of(Query.Select.of(targets, List.of(), null)))
                || calls.stream().allMatch(call -> call.name() != null && !isHeld(call.name()))
                || !calls.stream().allMatch(this::isUnderstood)) {
            return Optional.empty();
        }
        Inner arguments = arguments(statement, calls, declared, rows);
        List<Description.Field> fields = Lists.generate(
                calls.size(),
                i -> new Description.Field(
                        Objects.requireNonNullElse(
                                targets.get(i).name(), calls.get(i).call().function()),
                        0,
                        0,
                        SqlType.TEXT,
                        -1));
        return Optional.of(new Command.Local(
                () -> new Command.Shape(arguments.description().parameters(), fields),
                (values, _, sink) -> {
                    List<Row> computed = new ArrayList<>();
                    arguments.run(values, Formats.TEXT, computed::add);
                    sink.accept(run(calls, computed.getFirst(), statement.provenance()));
                    return "SELECT 1";
                },
                arguments::isCurrent));
    }

    /** Only a held setting may get a value that is computed, since that could be a secret. */
    private boolean isUnderstood(SettingCall call) {
        List<Expr> arguments = call.call().arguments();
        boolean held = call.name() != null && isHeld(call.name());
        return call.call().isSimple()
                && (call.sets() ? arguments.size() == 3 : arguments.size() <= 2)
                && IntStream.range(0, arguments.size())
                        .allMatch(i -> (held && call.sets() && i == 1)
                                || SettingCall.bare(arguments.get(i)) instanceof Expr.Literal
                                || SettingCall.bare(arguments.get(i)) instanceof Expr.Param);
    }

    private Inner arguments(
            ParsedStatement statement, List<SettingCall> calls, List<SqlType> declared, RowCommands rows) {
        List<Target> values = new ArrayList<>();
        for (SettingCall call : calls) {
            List<Expr> arguments = call.call().arguments();
            for (int i = 0; i < arguments.size(); i++) {
                String type = i == (call.sets() ? 2 : 1) ? "bool" : "text";
                values.add(new Target(new Expr.Cast(arguments.get(i), TypeName.builtin(type)), "value"));
            }
        }
        Provenance given = statement.provenance();
        ParsedStatement select = ParsedStatement.parse(Printer.print(Query.of(Query.Select.of(values, List.of(), null)))
                        .sql())
                .from(new Provenance(true, given.parameters(), given.literals()));
        return new InnerCommand(state, select, declared, rows.of(select, declared));
    }

    private Row run(List<SettingCall> calls, Row arguments, Provenance provenance) {
        List<Parameter> parameters = new ArrayList<>();
        StringJoiner sql = new StringJoiner(", ", "SELECT ", "");
        for (SettingCall call : calls) {
            StringJoiner numbers =
                    new StringJoiner(", ", "pg_catalog." + call.call().function() + "(", ")");
            String name = Objects.requireNonNullElse(arguments.optionalText(parameters.size()), "")
                    .toLowerCase(Locale.ROOT);
            for (int i = 0; i < call.call().arguments().size(); i++) {
                String value = arguments.optionalText(parameters.size());
                parameters.add(
                        Parameter.from(call.sets() && i == 1 && value != null ? kept(name, value, provenance) : value));
                numbers.add("$" + parameters.size());
            }
            sql.add(numbers.toString());
        }
        Row result = state.database()
                .query(new Request(sql.toString(), parameters, Formats.TEXT))
                .getFirst();
        state.settingsChanged();
        return opened(result);
    }

    private String kept(String name, String value, Provenance provenance) {
        if (isHeld(name)) {
            return catalog.settings().seal(name, value);
        }
        provenance.secret().ifPresent(column -> {
            throw SqlException.refusal(
                    "a value of encrypted column " + column.name()
                            + " cannot be given to a setting that the database has in the clear",
                    "Keep it in a variable.");
        });
        if (name.equals("seed")) {
            catalog.noteSeed();
        }
        return value;
    }

    /** Text reads the same in both formats. */
    private Row opened(Row row) {
        List<byte @Nullable []> values = new ArrayList<>();
        for (int i = 0; i < row.values().size(); i++) {
            values.add(Lists.ifPresent(
                    row.optionalText(i), text -> catalog.settings().open(text).getBytes(UTF_8)));
        }
        return new Row(values);
    }

    private boolean isHeld(String name) {
        return catalog.heldSettings().containsKey(name);
    }
}
