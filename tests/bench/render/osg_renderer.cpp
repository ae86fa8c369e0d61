#include <algorithm>
#include <osg/Geometry>
#include <osg/MatrixTransform>
#include <osg/ShapeDrawable>
#include <osgViewer/Viewer>

#include "tests/bench/harness/harness.hpp"
#include "tests/bench/render/cubes.hpp"

namespace diorama::bench {
namespace {

/// One shared vertex buffer, back faces culled, and pixels read straight from an off-screen buffer.
class OsgRenderer final : public CubeRenderer {
public:
    OsgRenderer() {
        const osg::ref_ptr<osg::ShapeDrawable> cube = new osg::ShapeDrawable{new osg::Box{{}, cube_side}};
        cube->setUseDisplayList(false);
        cube->setUseVertexBufferObjects(true);
        const osg::ref_ptr<osg::Group> root = new osg::Group;
        root->getOrCreateStateSet()->setMode(GL_CULL_FACE, osg::StateAttribute::ON);
        for (osg::ref_ptr<osg::MatrixTransform>& node : nodes_) {
            node = new osg::MatrixTransform;
            node->addChild(cube);
            root->addChild(node);
        }
        aim(*viewer_.getCamera());
        viewer_.setSceneData(root);
        viewer_.setThreadingModel(osgViewer::Viewer::SingleThreaded);
        viewer_.realize();
    }

    Rgba draw(const std::vector<Pose>& poses) override {
        for (std::size_t cube = 0; cube < poses.size(); ++cube) {
            const auto& [position, turn, scale] = poses[cube];
            osg::Matrix matrix{osg::Quat{turn.x, turn.y, turn.z, turn.w}};
            matrix.setTrans(position.x, position.y, position.z);
            nodes_[cube]->setMatrix(matrix);
        }
        viewer_.frame();

        constexpr std::size_t row_bytes = std::size_t{4} * frame_width;
        Rgba pixels(row_bytes * frame_height);
        for (std::uint32_t y = 0; y < frame_height; ++y) {
            std::copy_n(image_->data(0, frame_height - 1 - y), row_bytes, &pixels[y * row_bytes]);
        }
        return pixels;
    }

private:
    void aim(osg::Camera& camera) {
        const osg::ref_ptr<osg::GraphicsContext::Traits> traits = new osg::GraphicsContext::Traits;
        traits->readDISPLAY();
        traits->setUndefinedScreenDetailsToDefaultScreen();
        traits->width = traits->height = 1;
        traits->pbuffer = true;
        traits->doubleBuffer = false;
        const osg::ref_ptr<osg::GraphicsContext> context = osg::GraphicsContext::createGraphicsContext(traits);
        check(context.valid(), "OpenSceneGraph has an X display");

        camera.setGraphicsContext(context);
        image_->allocateImage(frame_width, frame_height, 1, GL_RGBA, GL_UNSIGNED_BYTE);
        camera.setRenderTargetImplementation(osg::Camera::FRAME_BUFFER_OBJECT);
        camera.attach(osg::Camera::COLOR_BUFFER, image_);
        camera.setViewport(0, 0, frame_width, frame_height);
        camera.setClearColor({0, 0, 1, 1});
        camera.setComputeNearFarMode(osg::CullSettings::DO_NOT_COMPUTE_NEAR_FAR);
        camera.setProjectionMatrixAsPerspective(fov_y, double{frame_width} / frame_height, 0.1, 1000);
        camera.setViewMatrixAsLookAt({0, 0, eye_distance}, {}, {0, 1, 0});
    }

    std::vector<osg::ref_ptr<osg::MatrixTransform>> nodes_{cube_count};
    osg::ref_ptr<osg::Image> image_ = new osg::Image;
    osgViewer::Viewer viewer_;
};

}  // namespace

std::unique_ptr<CubeRenderer> make_osg_renderer() { return std::make_unique<OsgRenderer>(); }

}  // namespace diorama::bench
