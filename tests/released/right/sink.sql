CREATE TABLE heavy (id INT PRIMARY KEY NOT ENFORCED, weight DOUBLE) WITH ('connector' = 'jdbc');
INSERT INTO heavy SELECT id, weight FROM parcels WHERE weight > 1;
