package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.parse.Node;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What a routine may do besides returning a result, itself or through the routines that it calls.
 *
 * @param hasEffects whether it can be told how often it is called
 * @param written the names, without their schemas, of the tables that its statements write
 */
record SideEffects(boolean hasEffects, Set<String> written) {
    static SideEffects of(Code code, Catalog catalog) {
        Set<String> written = new HashSet<>();
        return new SideEffects(hasEffects(code, catalog, new HashSet<>(), written), written);
    }

    private static boolean hasEffects(Code code, Catalog catalog, Set<Integer> seen, Set<String> written) {
        if (code.volatility() != 'v' || !seen.add(code.oid())) {
            return false;
        }
        Program program = Program.of(code);
        boolean effects = program.steps().stream()
                .anyMatch(step -> step instanceof Step.Open
                        || step instanceof Step.Fetch
                        || (step instanceof Step.Raise it && !it.level().equals("exception")));
        List<Node> nodes = new ArrayList<>();
        for (Use use : program.uses()) {
            effects |= use.role() == Use.Role.COMMAND;
            use.sql().statement().node().walk(nodes::add);
        }
        for (Node node : nodes) {
            if (node.type().endsWith("Stmt") && !node.is("SelectStmt")) {
                effects = true;
                node.children("relation").forEach(table -> written.add(table.text("relname")));
            }
            for (Overload overload : node.has("funcname")
                    ? catalog.routine(Name.of(node.names("funcname")))
                            .map(Routine::overloads)
                            .orElse(List.of())
                    : List.<Overload>of()) {
                effects |= overload.trusted() == null
                        ? overload.volatility() == 'v'
                        : hasEffects(overload.trusted(), catalog, seen, written);
            }
        }
        return effects;
    }
}
