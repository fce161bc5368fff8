package dev.blindfold.pgwire.backend;

import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement of the proxy's own, with its values.
 *
 * @param changed the settings that it is parsed with one value of, and run with another
 */
public record Request(String sql, List<Parameter> parameters, Formats results, List<Changed> changed) {
    public record Changed(String setting, String atParse, String current) {}

    public Request(String sql, List<Parameter> parameters, Formats results) {
        this(sql, parameters, results, List.of());
    }

    /** With text results; see {@link Parameter#from} for the values. */
    public static Request of(String sql, @Nullable Object... values) {
        List<Parameter> parameters = new ArrayList<>();
        for (Object value : values) {
            parameters.add(Parameter.from(value));
        }
        return new Request(sql, parameters, Formats.TEXT);
    }

    public Request binary() {
        return new Request(sql, parameters, Formats.BINARY, changed);
    }

    public List<SqlType> types() {
        return parameters.stream().map(Parameter::type).toList();
    }

    @Override
    public String toString() {
        return "Request";
    }
}
