// SPDX-License-Identifier: Apache-2.0
// Just enough SVG for the examples: a column of charts with lines, dots and bands.
#pragma once

#include <tenzr/tenzr.h>

#include <cmath>
#include <fstream>
#include <sstream>

namespace plot {

using tenzr::Array;

inline constexpr char kBlue[] = "#1f6fb2", kOrange[] = "#d9711c", kGrey[] = "#555555";

// Labels and colours are written into the SVG as they are.
class Figure {
 public:
  // Starts a chart below the last, whose axes cover these values.
  void Chart(const std::string& title, const std::string& x_label, const Array& x, const Array& y) {
    top_ += kPitch;
    x_ = Range(x, 0);
    y_ = Range(y, 0.08);
    Text(kLeft, top_ - 10, "start", title);
    Text(kLeft + kWidth / 2, top_ + kHeight + 34, "middle", x_label);
    for (const double tick : x_.Ticks()) {
      Line(Array::From({tick, tick}), Array::From({y_.low, y_.high}), "#e4e4e4", 1);
      Text(X(tick), top_ + kHeight + 16, "middle", tick);
    }
    for (const double tick : y_.Ticks()) {
      Line(Array::From({x_.low, x_.high}), Array::From({tick, tick}), "#e4e4e4", 1);
      Text(kLeft - 6, Y(tick) + 4, "end", tick);
    }
  }

  void Line(const Array& x, const Array& y, const char* colour, double width = 2) {
    svg_ << "<polyline fill='none' stroke='" << colour << "' stroke-width='" << width
         << "' points='" << Points(x, y) << "'/>\n";
  }

  void Band(const Array& x, const Array& low, const Array& high, const char* colour) {
    svg_ << "<polygon fill='" << colour << "' fill-opacity='0.2' points='" << Points(x, low)
         << Points(tenzr::Flip(x), tenzr::Flip(high)) << "'/>\n";
  }

  void Dots(const Array& x, const Array& y, const char* colour) {
    for (int64_t i = 0; i < x.shape().Dim(0); ++i) {
      svg_ << "<circle r='3' fill='" << colour << "' cx='" << X(x[i].Item<double>()) << "' cy='"
           << Y(y[i].Item<double>()) << "'/>\n";
    }
  }

  void Save(const std::string& path) const {
    std::ofstream file(path);
    file << "<svg xmlns='http://www.w3.org/2000/svg' font-family='sans-serif' font-size='13' "
         << "width='" << kLeft + kWidth + 20 << "' height='" << top_ + kHeight + 44 << "'>\n"
         << "<rect width='100%' height='100%' fill='white'/>\n"
         << svg_.str() << "</svg>\n";
    if (!file.flush()) throw tenzr::Error("cannot write " + path);
  }

 private:
  static constexpr double kLeft = 56, kWidth = 680, kHeight = 220, kPitch = kHeight + 76;

  struct Range {
    Range() = default;
    Range(const Array& values, double margin)
        : low(tenzr::Min(values).Item<double>()), high(tenzr::Max(values).Item<double>()) {
      const double extra = high > low ? margin * (high - low) : 1;
      low -= extra;
      high += extra;
    }

    // The multiples of a round number.
    std::vector<double> Ticks() const {
      const double rough = (high - low) / 8, power = std::pow(10, std::floor(std::log10(rough)));
      const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
      std::vector<double> ticks;
      for (double i = std::floor(high / step); i * step >= low; --i) ticks.push_back(i * step);
      return ticks;
    }

    double low = 0, high = 1;
  };

  double X(double x) const { return kLeft + kWidth * (x - x_.low) / (x_.high - x_.low); }
  double Y(double y) const { return top_ + kHeight * (y_.high - y) / (y_.high - y_.low); }

  std::string Points(const Array& x, const Array& y) const {
    const std::vector<double> xs = x.ToVector<double>(), ys = y.ToVector<double>();
    std::ostringstream points;
    for (size_t i = 0; i < xs.size(); ++i) points << X(xs[i]) << ',' << Y(ys[i]) << ' ';
    return points.str();
  }

  void Text(double x, double y, const char* anchor, const auto& text) {
    svg_ << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'>" << text
         << "</text>\n";
  }

  std::ostringstream svg_;
  Range x_, y_;
  double top_ = 32 - kPitch;
};

}  // namespace plot
