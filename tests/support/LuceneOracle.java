import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.analysis.*;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.analysis.synonym.*;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.ByteBuffersDirectory;

/** Answers each line of tab-separated fields with one line: a command, `stop` or `none`, arguments. */
public class LuceneOracle {
  public static void main(String[] arguments) throws IOException {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var output = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line; (line = input.readLine()) != null; ) {
      try {
        output.println(String.join("\t", runCommand(line.split("\t", -1))));
      } catch (Exception error) {
        output.println("!" + (error + ": " + error.getCause()).replace('\n', ' '));
      }
    }
  }

  static List<String> runCommand(String[] fields) throws Exception {
    var stopWords =
        fields[1].equals("stop") ? EnglishAnalyzer.ENGLISH_STOP_WORDS_SET : CharArraySet.EMPTY_SET;
    var standard = new StandardAnalyzer(stopWords);
    return switch (fields[0]) {
      case "stop-words" -> stopWords.stream().map(word -> new String((char[]) word)).toList();
      case "analyze" -> listTokens(standard, fields[2]);
      case "expand" -> listTokens(addSynonyms(standard, fields[2]), fields[3]);
      case "search" -> searchLines(standard, fields[2], fields[3], fields[4]);
      default -> throw new IllegalArgumentException(fields[0]);
    };
  }

  /** Append a synonym filter to `base`, which also analyzes the rules, as in Elasticsearch. */
  static Analyzer addSynonyms(Analyzer base, String rulesPath) throws Exception {
    var parser = new SolrSynonymParser(true, true, base);
    parser.parse(new StringReader(Files.readString(Path.of(rulesPath))));
    var synonyms = parser.build();
    return synonyms.fst == null ? base : new AnalyzerWrapper(Analyzer.PER_FIELD_REUSE_STRATEGY) {
      protected Analyzer getWrappedAnalyzer(String field) {
        return base;
      }

      protected TokenStreamComponents wrapComponents(String field, TokenStreamComponents chain) {
        var filter = new SynonymGraphFilter(chain.getTokenStream(), synonyms, false);
        return new TokenStreamComponents(chain.getSource(), filter);
      }
    };
  }

  static List<String> listTokens(Analyzer analyzer, String text) throws IOException {
    var tokens = new ArrayList<String>();
    try (var stream = analyzer.tokenStream("text", text)) {
      var term = stream.addAttribute(CharTermAttribute.class);
      for (stream.reset(); stream.incrementToken(); ) tokens.add(term.toString());
      stream.end();
    }
    return tokens;
  }

  /** Index each line of a file, and return the lines that match `query`, best first. */
  static List<String> searchLines(Analyzer base, String rulesPath, String linesPath, String query)
      throws Exception {
    var lines = Files.readAllLines(Path.of(linesPath));
    var directory = new ByteBuffersDirectory();
    try (var writer = new IndexWriter(directory, new IndexWriterConfig(base))) {
      for (var line : lines) writer.addDocument(List.of(new TextField("text", line, Field.Store.NO)));
    }
    var parser = new QueryParser("text", addSynonyms(base, rulesPath));
    var hits = new IndexSearcher(DirectoryReader.open(directory)).search(parser.parse(query), 10);
    return Arrays.stream(hits.scoreDocs).map(hit -> lines.get(hit.doc)).toList();
  }
}
