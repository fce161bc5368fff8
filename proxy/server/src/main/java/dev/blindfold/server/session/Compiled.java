package dev.blindfold.server.session;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.function.Supplier;

/**
 * A statement's text with its command.
 *
 * @param source parses the text if nobody has yet
 * @param literals where the client's literals have become parameters, their values; the client then binds none
 */
record Compiled(Supplier<ParsedStatement> source, List<SqlType> declared, Command command, List<Parameter> literals) {
    Compiled(ParsedStatement source, List<SqlType> declared, Command command) {
        this(() -> source, declared, command, List.of());
    }

    Compiled with(Command changed) {
        return new Compiled(source, declared, changed, literals);
    }
}
