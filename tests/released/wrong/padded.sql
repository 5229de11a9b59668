SELECT '  a' AS indented, '<NULL>' AS word;
