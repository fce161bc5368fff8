package dev.blindfold.sql.command;

import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.function.BiFunction;

/**
 * An option in the list of a COPY or an EXPLAIN.
 *
 * @param words the argument, which is several only for a list
 */
public record Option(String name, Form form, List<String> words, int location) {
    public enum Form {
        ABSENT,
        INTEGER,
        WORD,
        STAR,
        LIST
    }

    public static List<Option> of(ParsedStatement statement) {
        return Lists.map(statement.node().children("options"), Option::of);
    }

    private static Option of(Node option) {
        Node value = option.optionalChild("arg");
        BiFunction<Form, List<String>, Option> made =
                (form, words) -> new Option(option.text("defname"), form, words, option.location());
        return value == null
                ? made.apply(Form.ABSENT, List.of())
                : switch (value.type()) {
                    case "String" -> made.apply(Form.WORD, List.of(value.text("sval")));
                    case "Boolean" -> made.apply(Form.WORD, List.of(Boolean.toString(value.flag("boolval"))));
                    case "Float" -> made.apply(Form.WORD, List.of(value.text("fval")));
                    case "Integer" -> made.apply(Form.INTEGER, List.of(Integer.toString(value.number("ival"))));
                    case "A_Star" -> made.apply(Form.STAR, List.of("*"));
                    default -> made.apply(Form.LIST, option.names("arg"));
                };
    }

    public String text() {
        return String.join(".", words);
    }
}
