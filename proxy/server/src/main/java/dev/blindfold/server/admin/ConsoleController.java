package dev.blindfold.server.admin;

import static org.springframework.http.HttpHeaders.AUTHORIZATION;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.blindfold.server.auth.User;
import dev.blindfold.server.relabel.PolicyPlan;
import dev.blindfold.server.session.Redacted;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import jakarta.servlet.http.HttpServletRequest;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** What the console page calls. It takes only JSON, which a browser lets no other site's page send. */
@RestController
@RequestMapping(path = "/console", consumes = APPLICATION_JSON_VALUE, produces = APPLICATION_JSON_VALUE)
final class ConsoleController {
    private static final String BEARER = "Bearer ";

    private final ConsoleLogins logins;
    private final ConsoleQueries queries;

    ConsoleController(ConsoleLogins logins, ConsoleQueries queries) {
        this.logins = logins;
        this.queries = queries;
    }

    @PostMapping("/login")
    Map<String, String> logIn(@RequestBody Map<String, String> body, HttpServletRequest request)
            throws UnknownHostException {
        InetAddress from = InetAddress.getByName(request.getRemoteAddr());
        return Map.of("token", logins.logIn(field(body, "user"), field(body, "password"), from));
    }

    @PostMapping("/logout")
    Map<String, String> logOut(HttpServletRequest request) {
        logins.logOut(token(request));
        return Map.of();
    }

    @PostMapping("/columns")
    List<ColumnReport> columns(HttpServletRequest request) {
        admin(request);
        return queries.columns(false);
    }

    @PostMapping("/audit")
    List<ColumnReport> audit(HttpServletRequest request) {
        admin(request);
        return queries.columns(true);
    }

    @PostMapping("/advice")
    Map<String, String> advice(HttpServletRequest request) {
        admin(request);
        return Map.of("text", queries.advice().text());
    }

    @PostMapping("/plan")
    Map<String, Object> plan(HttpServletRequest request) {
        admin(request);
        PolicyPlan plan = queries.plan();
        return Map.of("summary", plan.summary(), "blocked", !plan.blockers().isEmpty(), "sections", plan.sections());
    }

    @PostMapping("/query")
    Trace query(@RequestBody Map<String, String> body, HttpServletRequest request) {
        return queries.run(admin(request), field(body, "sql"));
    }

    @ExceptionHandler
    ResponseEntity<Problem> refuse(SqlException error) {
        HttpStatus status = switch (error.state()) {
            case SqlState.INVALID_PASSWORD -> HttpStatus.UNAUTHORIZED;
            case SqlState.INSUFFICIENT_PRIVILEGE -> HttpStatus.FORBIDDEN;
            case SqlState.INVALID_AUTHORIZATION_SPECIFICATION, SqlState.TOO_MANY_CONNECTIONS ->
                HttpStatus.TOO_MANY_REQUESTS;
            case SqlState.PROTOCOL_VIOLATION -> HttpStatus.BAD_REQUEST;
            default -> HttpStatus.SERVICE_UNAVAILABLE;
        };
        return ResponseEntity.status(status).body(Problem.of(error));
    }

    /** A failure's own message may quote the request, so neither the log nor the answer gets it. */
    @ExceptionHandler
    ResponseEntity<Problem> fail(Exception failure) {
        if (failure instanceof HttpMessageNotReadableException) {
            return refuse(new SqlException(SqlState.PROTOCOL_VIOLATION, "the request is not a JSON object of strings"));
        }
        LoggerFactory.getLogger(ConsoleController.class).error("a console request failed", Redacted.of(failure));
        return refuse(new SqlException(SqlState.INTERNAL_ERROR, "the request failed; the proxy's log says where"));
    }

    private User admin(HttpServletRequest request) {
        return logins.userOf(token(request))
                .orElseThrow(() -> new SqlException(SqlState.INVALID_PASSWORD, "your login has ended: log in again"));
    }

    private static String token(HttpServletRequest request) {
        String header = request.getHeader(AUTHORIZATION);
        return header != null && header.startsWith(BEARER) ? header.substring(BEARER.length()) : "";
    }

    private static String field(Map<String, ? extends @Nullable String> body, String name) {
        String value = body.get(name);
        if (value == null || value.indexOf('\0') >= 0) {
            throw new SqlException(SqlState.PROTOCOL_VIOLATION, "\"" + name + "\" is missing, or has a zero character");
        }
        return value;
    }
}
