package dev.blindfold.server.session;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.Labelled;
import dev.blindfold.server.execute.FinishSettings;
import dev.blindfold.server.relabel.Following;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.command.Setting;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** SET and SHOW. */
final class SettingCommands {
    private static final Set<String> OWN =
            Set.of(FinishSettings.FINISH, FinishSettings.MAX_FINISH_ROWS, Following.SETTING);

    private SettingCommands() {}

    static Command set(ClientState state, ParsedStatement statement) {
        Setting setting = Setting.of(statement);
        String name = nameOf(setting);
        // Nothing that the proxy relies on, and a look-up after it would fix the transaction's snapshot too early.
        if (setting.ofTransaction()) {
            return Command.Relayed.of(statement.sql(), () -> {});
        }
        if (Setting.resetsAll(statement)) {
            return TriggerCommands.resetAll(state, statement);
        }
        for (String value : setting.values()) {
            if (value != null) {
                ClientState.requirePinned(name, value);
                if (name.equals(Following.SETTING)) {
                    FinishSettings.flag(name, value);
                }
                FinishSettings.of(
                        name.equals(FinishSettings.FINISH) ? value : null,
                        name.equals(FinishSettings.MAX_FINISH_ROWS) ? value : null);
            }
        }
        if (name.equals("seed")) {
            state.catalog().noteSeed();
        }
        if (name.contains(".")) {
            List<String> values = setting.values().stream()
                    .map(value -> Objects.requireNonNullElse(value, ""))
                    .toList();
            return new HeldSettingCommands(state).set(statement, name, setting.local(), values);
        }
        return Command.Relayed.of(statement.sql(), state::settingsChanged);
    }

    static Command show(ClientState state, ParsedStatement statement) {
        Setting setting = Setting.of(statement);
        if (setting.name().equals("blindfold.labels")) {
            return labels(state);
        }
        String name = nameOf(setting);
        if (!OWN.contains(name)) {
            return name.contains(".")
                    ? new HeldSettingCommands(state).show(statement, name)
                    : Command.Relayed.of(statement.sql(), () -> {});
        }
        return new Command.Local(
                () -> Command.Shape.oneColumn(List.of(), name, SqlType.TEXT),
                (_, _, sink) -> {
                    // Asking the database again also fails as it should in an aborted transaction.
                    state.forget();
                    sink.accept(Row.ofText(
                            name.equals(Following.SETTING)
                                    ? (Following.isOn(state) ? "on" : "off")
                                    : state.finishSettings().show(name)));
                    return "SHOW";
                },
                () -> true);
    }

    /** For programs that must not take the database's word, which is all that pg_seclabels has. */
    private static Command labels(ClientState state) {
        List<Description.Field> fields = Lists.map(
                List.of("schema", "table", "column", "label"),
                name -> new Description.Field(name, 0, 0, SqlType.TEXT, -1));
        return new Command.Local(
                () -> new Command.Shape(List.of(), fields),
                (_, _, sink) -> {
                    for (Labelled it : state.catalog().labels()) {
                        sink.accept(Row.ofText(
                                requireNonNull(it.table().schema()),
                                it.table().name(),
                                it.column(),
                                LabelParser.print(it.label())));
                    }
                    return "SHOW";
                },
                () -> true);
    }

    private static String nameOf(Setting setting) {
        String name = setting.name();
        if (name.startsWith("blindfold.") && !OWN.contains(name)) {
            throw new SqlException(SqlState.UNDEFINED_OBJECT, "unrecognized configuration parameter \"" + name + "\"");
        }
        return name;
    }
}
