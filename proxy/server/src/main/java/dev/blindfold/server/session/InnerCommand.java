package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.Inner;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs any kind of command for the proxy itself, which waits for the answer. */
final class InnerCommand implements Inner {
    private final ClientState state;
    private final ParsedStatement statement;
    private final List<SqlType> declared;
    private final Command command;
    private @Nullable Description description;

    InnerCommand(ClientState state, ParsedStatement statement, List<SqlType> declared, Command command) {
        this.state = state;
        this.statement = statement;
        this.declared = declared;
        this.command = command;
    }

    @Override
    public Description description() {
        if (description == null) {
            description = switch (command) {
                case Command.Relayed it -> state.database().describe(it.sql(), declared);
                case Command.Piped it -> Execution.describe(state, statement, it.planned());
                case Command.Local it -> {
                    Command.Shape shape = it.shape().get();
                    yield new Description(shape.parameters(), Objects.requireNonNullElse(shape.fields(), List.of()));
                }
            };
        }
        return description;
    }

    @Override
    public String run(List<Parameter> arguments, Formats formats, Consumer<Row> sink) {
        return switch (command) {
            case Command.Relayed it -> {
                String tag = state.database()
                        .run(new Request(it.sql(), arguments, formats), row -> sink.accept(it.shown(row, state)));
                it.effect().run();
                yield tag;
            }
            case Command.Piped it ->
                new RowCommands(state).run(statement, it.planned(), it.effect(), arguments, formats, sink);
            case Command.Local it -> it.runner().run(arguments, formats, sink);
        };
    }

    @Override
    public boolean isCurrent() {
        return command.current().getAsBoolean();
    }
}
