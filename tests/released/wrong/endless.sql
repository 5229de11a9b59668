CREATE TABLE ticks (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1'); SELECT n FROM ticks;
