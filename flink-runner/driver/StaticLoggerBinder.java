package org.slf4j.impl;

import java.io.*;
import java.lang.reflect.Proxy;
import java.time.Instant;
import java.util.*;
import org.slf4j.*;
import org.slf4j.helpers.*;

/**
 * Where SLF4J sends Flink's log. Unlike Log4j it takes no time to start, and it can be switched on
 * and off in a JVM that is running. SLF4J finds it by its name.
 */
public final class StaticLoggerBinder implements ILoggerFactory {
  public static final String REQUESTED_API_VERSION = "1.7";
  private static final StaticLoggerBinder SINGLETON = new StaticLoggerBinder();
  private static final Set<String> LEVELS = Set.of("info", "warn", "error");
  private static final Set<String> QUESTIONS = Set.of("isInfoEnabled", "isWarnEnabled", "isErrorEnabled");

  private final Map<String, SubstituteLogger> loggers = new HashMap<>();
  private PrintStream replies;

  public static StaticLoggerBinder getSingleton() {
    return SINGLETON;
  }

  public ILoggerFactory getLoggerFactory() {
    return this;
  }

  public String getLoggerFactoryClassStr() {
    return getClass().getName();
  }

  @Override
  public synchronized Logger getLogger(String name) {
    SubstituteLogger logger = loggers.get(name);
    if (logger == null) {
      logger = new SubstituteLogger(name, null, true);
      logger.setDelegate(printer(name, replies));
      loggers.put(name, logger);
    }
    return logger;
  }

  /** Null switches the log off. */
  public synchronized void sendTo(PrintStream replies) {
    this.replies = replies;
    loggers.forEach((name, logger) -> logger.setDelegate(printer(name, replies)));
  }

  private static Logger printer(String name, PrintStream replies) {
    if (replies == null) return NOPLogger.NOP_LOGGER;

    return (Logger) Proxy.newProxyInstance(Logger.class.getClassLoader(), new Class<?>[] {Logger.class}, (logger, method, arguments) -> {
      if (LEVELS.contains(method.getName())) {
        String entry = Instant.now() + " " + method.getName().toUpperCase() + " " + name + " - " + message(arguments);
        replies.println("log " + String.join("\nlog ", entry.split("\\R")));
      }
      return method.getReturnType() == boolean.class ? QUESTIONS.contains(method.getName()) : null;
    });
  }

  /** The arguments are perhaps a marker, then a pattern, and then its values, singly or in one array. */
  private static String message(Object[] arguments) {
    int pattern = arguments[0] instanceof Marker ? 1 : 0;
    Object[] values = Arrays.copyOfRange(arguments, pattern + 1, arguments.length);
    if (values.length == 1 && values[0] instanceof Object[]) values = (Object[]) values[0];

    FormattingTuple formatted = MessageFormatter.arrayFormat((String) arguments[pattern], values);
    StringWriter text = new StringWriter().append(formatted.getMessage()).append('\n');
    if (formatted.getThrowable() != null) formatted.getThrowable().printStackTrace(new PrintWriter(text));
    return text.toString();
  }
}
