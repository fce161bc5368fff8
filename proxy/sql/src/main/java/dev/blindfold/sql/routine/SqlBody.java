package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;

/** Reads the body of a routine in the language SQL: statements, BEGIN ATOMIC or RETURN. */
final class SqlBody {
    private SqlBody() {}

    static Program parse(Code code) {
        Declarations declared = new Declarations(code);
        List<ParsedStatement> statements = ParsedStatement.parseAll(statements(code.body()));
        List<Step.Line> lines = Lists.generate(statements.size(), i -> {
            String text = statements.get(i).sql();
            Sql sql = new Sql(ParsedStatement.parse(text), declared.names(), Sql.Conflict.USE_COLUMN);
            boolean returns = i == statements.size() - 1 && !code.result().is(Code.VOID);
            return new Step.Line(i + 1, "", returns ? new Step.Result(sql) : new Step.Perform(sql));
        });
        return new Program(
                declared.all(), declared.names(), new Step.Line(0, "", new Step.Block("", List.of(), lines, null)));
    }

    private static String statements(String body) {
        Tokens tokens = new Tokens(body);
        if (tokens.accept("return")) {
            return "SELECT " + tokens.text(tokens.position(), tokens.size());
        }
        if (!tokens.accept("begin", "atomic")) {
            return body;
        }
        List<String> statements = new ArrayList<>();
        while (!tokens.at("end")) {
            boolean returns = tokens.accept("return");
            statements.add((returns ? "SELECT " : "") + tokens.until(";"));
            tokens.expect(";");
        }
        return String.join(";", statements);
    }
}
