package dev.blindfold.sql.ddl;

import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.routine.Reach;
import java.util.Locale;
import java.util.Set;

/** A statement, as far as it makes or changes the users' types and pure code. */
public record Definer(ParsedStatement statement) {
    /** What a statement can make. */
    public enum Product {
        ENUM,
        COMPOSITE,
        RANGE,
        COLLATION,
        EXTENSION,
        DOMAIN,
        FUNCTION,
        AGGREGATE,
        OPERATOR,
        CAST,
        DICTIONARY,
        CONFIGURATION
    }

    /** What can make, change or remove the users' types and code. */
    private static final Set<String> DEFINING = Set.of(
            "AlterDomainStmt",
            "AlterEnumStmt",
            "AlterExtensionStmt",
            "AlterFunctionStmt",
            "AlterObjectSchemaStmt",
            "AlterTSConfigurationStmt",
            "AlterTSDictionaryStmt",
            "CompositeTypeStmt",
            "CreateCastStmt",
            "CreateDomainStmt",
            "CreateEnumStmt",
            "CreateExtensionStmt",
            "CreateFunctionStmt",
            "CreateRangeStmt",
            "DefineStmt",
            "DoStmt",
            "DropOwnedStmt",
            "DropStmt",
            "RenameStmt");

    /** A concurrent statement commits by itself, and nothing may precede it. */
    public boolean mayDefine() {
        return DEFINING.contains(node().type()) && !node().flag("concurrent");
    }

    /** Whether it can change or remove something that exists. */
    public boolean mayAlter() {
        return node().type().matches("(Alter|Drop|Rename|Do).*|ViewStmt") && !node().flag("concurrent");
    }

    public boolean altersDomain() {
        return node().is("AlterDomainStmt");
    }

    public boolean altersConfiguration() {
        return node().is("AlterTSConfigurationStmt");
    }

    public boolean makes(Product product) {
        return (node().type() + " " + node().text("kind"))
                .strip()
                .equals(
                        switch (product) {
                            case ENUM -> "CreateEnumStmt";
                            case COMPOSITE -> "CompositeTypeStmt";
                            case RANGE -> "CreateRangeStmt";
                            case COLLATION -> "DefineStmt OBJECT_COLLATION";
                            case EXTENSION -> "CreateExtensionStmt";
                            case DOMAIN -> "CreateDomainStmt";
                            case FUNCTION -> "CreateFunctionStmt";
                            case AGGREGATE -> "DefineStmt OBJECT_AGGREGATE";
                            case OPERATOR -> "DefineStmt OBJECT_OPERATOR";
                            case CAST -> "CreateCastStmt";
                            case DICTIONARY -> "DefineStmt OBJECT_TSDICTIONARY";
                            case CONFIGURATION -> "DefineStmt OBJECT_TSCONFIGURATION";
                        });
    }

    /** The name in CREATE EXTENSION. */
    public String extension() {
        return node().text("extname");
    }

    public boolean castsThroughText() {
        return node().flag("inout");
    }

    /** Whether the client wrote this body for this function, so that it is not merely the database's word. */
    public boolean carries(String function, String body) {
        if (makes(Product.FUNCTION)) {
            return node().names("funcname").getLast().equals(function)
                    && Reach.body(statement).filter(body::equals).isPresent();
        }
        return statement.is(StatementKind.DO)
                && node().children("args").stream()
                        .map(it -> it.names("arg").getFirst())
                        .anyMatch(block -> block.contains(body)
                                && block.toLowerCase(Locale.ROOT).contains(function.toLowerCase(Locale.ROOT)));
    }

    private Node node() {
        return statement.node();
    }
}
