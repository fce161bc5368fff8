package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.values.Description;
import java.util.List;
import java.util.function.Consumer;

/** A statement that the proxy runs as a step of a client's, just as it would run it for the client. */
public interface Inner {
    /** The types of its parameters, and its outputs. This may use the database. */
    Description description();

    /** Runs it to its end, and returns the command tag. The sink must not use the database. */
    String run(List<Parameter> arguments, Formats formats, Consumer<Row> sink);

    /** Whether what it was planned for still holds. This may use the database. */
    boolean isCurrent();
}
